// The source of the stored binaries beside it, built with -cl-std=CL3.0. It uses what version 2 adds to the calling
// convention. Neither it nor they may change: they stand for the binaries that users have stored.

kernel void reads(read_only image1d_t row, read_only image1d_array_t rows, read_only image1d_buffer_t plain,
                  read_only image2d_t flat, read_only image2d_array_t layers, read_only image3d_t volume,
                  global uint4* out) {
  out[0] = read_imageui(row, 1);
  out[1] = read_imageui(rows, (int2)1);
  out[2] = read_imageui(plain, 1);
  out[3] = read_imageui(flat, (int2)1);
  out[4] = read_imageui(layers, (int4)1);
  out[5] = read_imageui(volume, (int4)1);
  out[6] = (uint4)(get_image_height(volume), get_image_array_size(rows), get_image_channel_order(flat),
                   get_image_channel_data_type(flat));
}

kernel void samples(read_only image2d_t from, sampler_t sampler, float x, write_only image2d_t to) {
  write_imagef(to, (int2)(1, 0), read_imagef(from, sampler, (float2)(x, 0.5f)));
}

global uint launches = 40;

kernel void partial(global uint* out) {
  const size_t at = get_global_id(0);
  out[at] = 100 * get_enqueued_local_size(0) + 10 * get_local_size(0) + get_local_id(0);
  if (at == 0) out[0] = ++launches;
}
