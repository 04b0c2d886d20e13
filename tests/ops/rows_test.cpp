#include <attnlab/ops/layout.h>
#include <attnlab/ops/rows.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("gather_rows matches its formula, with repeated and unused rows", "[rows]") {
  for (const auto& [size, width, count] :
       {std::array<int64_t, 3>{1, 1, 1}, {9, 37, 4}, {701, 131, 1000}}) {
    CAPTURE(size, width, count);
    const Tensor indices = random_indices(count, size);
    check_against_formula({{noise({size, width}), noise({size, 2, 3})}, {noise({size, width})}},
                          [&](const Tensors& x, const Tensors& w) -> Tensors {
                            return {ops::gather_rows(x[0], indices),
                                    ops::gather_rows(x[1], indices),
                                    ops::gather_rows(w[0], indices, 2.5)};
                          });
  }
}

TEST_CASE("gather_rows refuses an index outside the table", "[rows]") {
  CHECK_THROWS(ops::gather_rows(noise({3, 2}), at::full({1}, 3, at::kLong)));
  CHECK_THROWS(ops::gather_rows(noise({3, 2}), at::full({1}, -1, at::kLong)));
}

TEST_CASE("first_rows matches its formula, also when nested", "[rows]") {
  for (const int64_t count : {1, 4, 7}) {
    check_against_formula({{noise({7, 19})}}, [&](const Tensors& x, const Tensors&) -> Tensors {
      const Tensor first = ops::first_rows(x[0], count);
      return {first, ops::first_rows(first, 1)};
    });
  }
}

TEST_CASE("copy_rows moves the named rows within part of a matrix, and no others", "[rows]") {
  for_each_machine([] {
    for (const ops::Path path : both_paths) {
      const ops::ModeGuard mode({.path = path});
      const Tensor whole = noise({4, 41});
      const Tensor expected = whole.clone();
      expected[0].narrow(0, 2, 37).copy_(whole[3].narrow(0, 2, 37));
      expected[2].narrow(0, 2, 37).copy_(whole[3].narrow(0, 2, 37));
      const Tensor part = whole.narrow(1, 2, 37);
      ops::copy_rows(part, std::vector<int64_t>{3, 3}, part, std::vector<int64_t>{2, 0});
      CHECK(whole.equal(expected));
    }
  });
}

TEST_CASE("padding repeats a sentence's last row, and unpadding removes it", "[rows]") {
  const Layout layout({2, 1, 3});
  const Tensor rows = at::arange(6, at::kFloat).unsqueeze(1);
  CHECK(
      pad(rows, layout).flatten().equal(at::tensor({0.F, 1.F, 1.F, 2.F, 2.F, 2.F, 3.F, 4.F, 5.F})));
  CHECK(unpad(pad(rows, layout), layout).equal(rows));
  CHECK(layout.positions(6) == std::vector<int64_t>{0, 1, 0, 0, 1, 2});
  CHECK(Layout::in_slots(std::vector<int64_t>{2, 0}, 3, 2).positions(9) ==
        std::vector<int64_t>{0, 1, 0, 0, 0, 0, 0, 1, 0});
  CHECK(layout.longest_first() == std::vector<int64_t>{2, 0, 1});
  const Layout selected = layout.select(std::vector<int64_t>{1, 0});
  CHECK(pad(rows, selected).flatten().equal(at::tensor({2.F, 2.F, 2.F, 0.F, 1.F, 1.F})));
}

}  // namespace
}  // namespace attnlab::testing
