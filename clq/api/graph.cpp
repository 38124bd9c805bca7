#include "clq/runtime/graph.hpp"

#include "clq/api/enqueue.hpp"

using namespace clq::api;

cl_param_clq clCreateParamCLQ(const cl_arg_clq* value, cl_int* error) {
  return guarded(error, [&] { return clq::make_ref<Param>(required(value, "the value"))->retain(); });
}

cl_int clSetParamCLQ(cl_param_clq param, const cl_arg_clq* value) {
  return guarded([&] { Param::from(param).set(required(value, "the value")); });
}

cl_command_queue clCreateRecordingQueueCLQ(cl_command_queue like, cl_int* error) {
  return guarded(error, [&] { return Queue::recorder(Queue::from(like))->retain(); });
}

cl_graph_clq clCreateGraphCLQ(cl_command_queue recording, cl_int* error) {
  return guarded(error, [&] {
    const Queue& queue = Queue::from(recording);
    require(queue.recording() != nullptr, CL_INVALID_COMMAND_QUEUE, "the queue does not record");
    return clq::make_ref<Graph>(queue)->retain();
  });
}

cl_int clEnqueueGraphCLQ(cl_command_queue queue, cl_graph_clq graph, cl_uint wait_count, const cl_event* wait_list,
                         cl_event* event) {
  return enqueue(queue, CL_COMMAND_GRAPH_CLQ, {wait_count, wait_list, event},
                 [&](Enqueue& call) { call.submit(Graph::from(graph)); });
}

cl_int clGetGraphDotCLQ(cl_graph_clq graph, size_t size, char* text, size_t* size_ret) {
  return guarded([&] { Reply{size, text, size_ret}.give(Graph::from(graph).dot()); });
}
