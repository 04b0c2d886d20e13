#pragma once

#include <attnlab/kernels/matrix.h>
#include <attnlab/kernels/parallel.h>
#include <attnlab/kernels/product.h>

// Single calls to oneDNN, on the calling thread. Each thread keeps the primitives that it has used.
namespace attnlab::kernels::onednn {

/// Frees the code that has been generated so far, in each thread at its next product.
void forget_plans();

/// Lays out float32 `values`, or their transpose, for `multiply_packed`.
void* pack(const Matrix& values, Transpose transpose, Element type, Scratch& memory);

/// out = left * packed, where `packed` has the type of `left`.
void multiply_packed(const Matrix& left, void* packed, const Matrix& out, Epilogue epilogue);

/// out += left^T * right, where both sides have one type and `out` is float32.
void add_transposed_product(const Matrix& left, const Matrix& right, const Matrix& out);

}  // namespace attnlab::kernels::onednn
