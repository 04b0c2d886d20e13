#include <attnlab/metrics/student.h>

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace attnlab::metrics {

double student_two_sided_p(double t, double freedom) {
  return 2 * cdf(complement(boost::math::students_t(freedom), std::abs(t)));
}

double student_critical_value(double p, double freedom) {
  return quantile(complement(boost::math::students_t(freedom), p / 2));
}

}  // namespace attnlab::metrics
