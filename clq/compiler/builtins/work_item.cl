// Placeholders, which clq-cc replaces in each kernel (entry.hpp). Beyond dimension 2 their value means nothing.
PURE size_t __clq_local_id(uint dimension);
PURE size_t __clq_local_size(uint dimension);
PURE size_t __clq_enqueued_size(uint dimension);
PURE size_t __clq_group(uint dimension);  // Counted from this launch's first group.
PURE size_t __clq_first_global_id(uint dimension);
PURE size_t __clq_first_group(uint dimension);
PURE size_t __clq_global_offset(uint dimension);
PURE size_t __clq_global_size(uint dimension);
PURE size_t __clq_group_count(uint dimension);
PURE size_t __clq_work_dim(void);

BUILTIN uint get_work_dim(void) { return __clq_work_dim(); }
BUILTIN size_t get_local_id(uint d) { return d < 3 ? __clq_local_id(d) : 0; }
BUILTIN size_t get_local_size(uint d) { return d < 3 ? __clq_local_size(d) : 1; }
BUILTIN size_t get_enqueued_local_size(uint d) { return d < 3 ? __clq_enqueued_size(d) : 1; }
BUILTIN size_t get_group_id(uint d) { return d < 3 ? __clq_first_group(d) + __clq_group(d) : 0; }
BUILTIN size_t get_num_groups(uint d) { return d < 3 ? __clq_group_count(d) : 1; }
BUILTIN size_t get_global_offset(uint d) { return d < 3 ? __clq_global_offset(d) : 0; }
BUILTIN size_t get_global_size(uint d) { return d < 3 ? __clq_global_size(d) : 1; }

BUILTIN size_t get_global_id(uint d) {
  return d < 3 ? __clq_first_global_id(d) + __clq_group(d) * __clq_enqueued_size(d) + __clq_local_id(d) : 0;
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN size_t get_global_linear_id(void) {
  const size_t x = get_global_id(0) - get_global_offset(0);
  const size_t y = get_global_id(1) - get_global_offset(1);
  const size_t z = get_global_id(2) - get_global_offset(2);
  return (z * get_global_size(1) + y) * get_global_size(0) + x;
}
