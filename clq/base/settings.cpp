#include "clq/base/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "clq/base/log.hpp"

namespace clq {
namespace {

template <class T>
bool choose(std::string_view text, T& value, std::initializer_list<std::pair<std::string_view, T>> choices) {
  for (const auto& [name, choice] : choices) {
    if (name != text) continue;
    value = choice;
    return true;
  }
  return false;
}

template <std::string Settings::* Member>
bool store_text(std::string_view text, Settings& settings) {
  settings.*Member = text;
  return true;
}

bool store_backend(std::string_view text, Settings& settings) {
  return choose(text, settings.backend, {{"cuda", BackendChoice::cuda}, {"host", BackendChoice::host}});
}

bool store_log(std::string_view text, Settings& settings) {
  return choose(text, settings.log, {{"off", LogLevel::off}, {"error", LogLevel::error}, {"info", LogLevel::info}});
}

template <bool Settings::* Member>
bool store_switch(std::string_view text, Settings& settings) {
  return choose(text, settings.*Member, {{"0", false}, {"1", true}});
}

bool parse_number(std::string_view text, unsigned& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

bool store_spin(std::string_view text, Settings& settings) {
  unsigned value = 0;
  if (!parse_number(text, value)) return false;
  settings.spin = std::chrono::microseconds(value);
  return true;
}

template <unsigned Settings::* Member, unsigned Most = ~0U>
bool store_limit(std::string_view text, Settings& settings) {
  unsigned value = 0;
  if (!parse_number(text, value) || value == 0 || value > Most) return false;
  settings.*Member = value;
  return true;
}

bool store_check(std::string_view text, Settings& settings) {
  return choose(text, settings.check,
                {{"0", CheckLevel::off}, {"1", CheckLevel::all}, {"certain", CheckLevel::certain}});
}

constexpr SettingVariable variables[] = {
    {"CLQ_BACKEND", "cuda or host", "GPUs, else the host device", store_backend},
    {"CLQ_DEVICE_COPIES", "a whole number from 1 to 8", "1", store_limit<&Settings::device_copies, 8>},
    {"CLQ_LOG", "off, error or info", "off", store_log},
    {"CLQ_CC", "a path", "searched for", store_text<&Settings::compiler>},
    {"CLQ_CACHE_DIR", "a path", "the user's cache folder", store_text<&Settings::cache_dir>},
    {"CLQ_COMPILE_SECONDS", "a whole number above 0", "600", store_limit<&Settings::compile_seconds>},
    {"CLQ_COMPILE_MIB", "a whole number above 0", "8192", store_limit<&Settings::compile_mebibytes>},
    {"CLQ_PLATFORM_VENDOR", "a name", "clq", store_text<&Settings::platform_vendor>},
    {"CLQ_REPLAY", "0 or 1", "1", store_switch<&Settings::replay>},
    {"CLQ_RESTART_RESIDENTS", "0 or 1", "0", store_switch<&Settings::restart_residents>},
    {"CLQ_SPIN_US", "a whole number of microseconds", "2000", store_spin},
    {"CLQ_CHECK", "0, 1 or certain", "0", store_check},
    {"CLQ_SERIAL", "0 or 1", "0", store_switch<&Settings::serial>},
    {"CLQ_TRACE", "a path", "none", store_text<&Settings::trace>},
    {"CLQ_DOT", "a path", "none", store_text<&Settings::dot>},
    {"CLQ_STATS", "0 or 1", "0", store_switch<&Settings::stats>},
    {"CLQ_NVTX", "0 or 1", "1", store_switch<&Settings::nvtx>},
};

}  // namespace

std::span<const SettingVariable> setting_variables() { return variables; }

Settings read_settings() {
  Settings result;
  for (const SettingVariable& variable : variables) {
    const char* value = std::getenv(variable.name);
    if (value == nullptr || *value == '\0' || variable.store(value, result)) continue;
    print_line(concat("ignoring ", variable.name, "=", value, ": expected ", variable.expected));
  }
  return result;
}

const Settings& settings() {
  static const Settings& first = *new Settings(read_settings());
  return first;
}

}  // namespace clq
