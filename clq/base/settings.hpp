#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

namespace clq {

enum class LogLevel { off, error, info };
enum class BackendChoice { automatic, cuda, host };
enum class CheckLevel { off, certain, all };

/// What the user chose through the environment. docs/settings.md describes each one.
struct Settings {
  BackendChoice backend = BackendChoice::automatic;
  unsigned device_copies = 1;
  LogLevel log = LogLevel::off;
  std::string compiler;   ///< Path of clq-cc; empty to search for it.
  std::string cache_dir;  ///< Empty for the user's cache folder.
  unsigned compile_seconds = 600;
  unsigned compile_mebibytes = 8192;
  std::string platform_vendor = "clq";
  std::chrono::microseconds spin{2000};
  bool replay = true;
  bool restart_residents = false;
  bool serial = false;
  CheckLevel check = CheckLevel::off;
  std::string trace;  ///< These two are paths; empty for no file.
  std::string dot;
  bool stats = false;
  bool nvtx = true;  ///< If a tool listens.
};

/// The environment variable of one setting.
struct SettingVariable {
  const char* name;
  const char* expected;
  const char* unset;  ///< The default, in words.
  /// Says whether the text could be understood.
  bool (*store)(std::string_view, Settings&);
};

std::span<const SettingVariable> setting_variables();

/// Reads the environment. A value that cannot be understood is reported on standard error and leaves the default.
Settings read_settings();

/// The settings as they were at first use. Safe to call from static destructors.
const Settings& settings();

}  // namespace clq
