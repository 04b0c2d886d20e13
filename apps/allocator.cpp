// Autograd makes many small objects, and in a small recurrent model the system allocator took a
// tenth of the time. Only the executable replaces `new`: a library must leave that to its host.
//
// mimalloc's own operators abort when memory runs out, since it is compiled as C. The standard
// library's forms for arrays call the ones below.
#include <attnlab/base/out_of_memory.h>
#include <mimalloc.h>

#include <cstddef>
#include <new>

void* operator new(std::size_t bytes) {
  if (void* block = mi_malloc(bytes)) return block;
  throw attnlab::OutOfMemory();
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* block = mi_malloc_aligned(bytes, static_cast<std::size_t>(alignment))) return block;
  throw attnlab::OutOfMemory();
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return mi_malloc(bytes);
}

void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return mi_malloc_aligned(bytes, static_cast<std::size_t>(alignment));
}

void operator delete(void* block) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { mi_free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { mi_free(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  mi_free(block);
}
