#include <attnlab/study/ancestors.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {

config::Node* written_start(config::Layers& layers) {
  config::Node* start = nullptr;
  for (config::Node& layer : layers) {
    if (config::Node* own = layer.find("train.init_from")) start = own;
  }
  return start;
}

std::vector<RunConfig> ancestors_of(const StudyFile& study, const StudySystem& system,
                                    size_t dataset) {
  std::vector<RunConfig> ancestors;
  config::Layers layers = study.layers_of(system, dataset);
  while (const config::Node* start = written_start(layers)) {
    const auto parent = std::ranges::find(study.systems, start->text, &StudySystem::name);
    if (parent == study.systems.end()) break;
    if (ancestors.size() == study.systems.size()) {
      throw InputError(start->where,
                       fmt::format("train.init_from makes {} start from itself", parent->name));
    }
    layers = study.layers_of(*parent, dataset);
    ancestors.push_back(load_run_config(layers));
  }
  return ancestors;
}

}  // namespace attnlab
