clq_layer(clq_schedule
  SOURCES command.cpp command_graph.cpp cost.cpp device_clock.cpp dispatcher.cpp engine.cpp failure.cpp host_copy.cpp
          inbox.cpp lane.cpp lineage.cpp loans.cpp mailbox.cpp operation.cpp pattern.cpp piece.cpp planner.cpp
          recorder.cpp replayer.cpp roaming.cpp router.cpp scheduler.cpp sequence.cpp shape.cpp slots.cpp stager.cpp
          waiting.cpp workers.cpp
  USES clq_base clq_backend clq_public_headers)
