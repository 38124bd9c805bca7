clq_layer(clq_host_code SOURCES halves.cpp image.cpp imports.cpp run_groups.cpp USES clq_backend)
