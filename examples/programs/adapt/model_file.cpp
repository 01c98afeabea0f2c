#include "adapt/model_file.hpp"

#include <nlohmann/json.hpp>
#include <ostream>
#include <vector>

#include "adapt/model_json.hpp"
#include "io/error.hpp"
#include "io/input_file.hpp"
#include "io/labels.hpp"

namespace kantor::programs {
namespace {

using Json = nlohmann::ordered_json;

/// Raise it for a change that an older program would misread, and keep reading all earlier ones.
/// Keys that are not known are ignored.
constexpr int model_format = 1;
constexpr const char* model_kind = "kantor-adapt model";

/// JSON strings are UTF-8, so a name in another encoding is kept as a list of its bytes.
Json json_of(const Names& names) {
  Json all = Json::array();
  for (const std::string& name : names) {
    const bool valid =
        Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::ignore)) == name;
    all.push_back(valid ? Json(name) : Json(std::vector<unsigned char>(name.begin(), name.end())));
  }
  return all;
}

Names names_in(const Json& json) {
  Names names;
  for (const Json& name : json) {
    const auto bytes = name.is_string() ? std::vector<char>() : name.get<std::vector<char>>();
    names.push_back(name.is_string() ? name.get<std::string>()
                                     : std::string(bytes.begin(), bytes.end()));
  }
  return names;
}

SavedModel model_in(const Json& json, const std::string& path) {
  if (json.at("kind") != model_kind) throw InvalidInput("it is of another kind");
  if (const auto format = json.at("format").get<int>(); format > model_format)
    throw UserError("was saved by a later version of kantor, in format {}", format);

  const Names classes = names_in(json.at("classes"));
  const Names columns = names_in(json.at("columns"));
  const FittedModel model = model_in_json(json, std::ssize(classes));
  const Eigen::Index features = model.scaler.statistics().columns;
  if (classes != distinct_labels(classes) ||
      (!columns.empty() && std::ssize(columns) != features)) {
    throw InvalidInput("its classes or columns do not fit its layers");
  }
  return {model, ClassList::of(classes), {"columns of the model " + path, features, columns}};
}

}  // namespace

void save_model(std::ostream& stream, const SavedModel& saved) {
  Json json{{"kind", model_kind},
            {"format", model_format},
            {"classes", json_of(saved.classes.titles())},
            {"columns", json_of(saved.columns.names)}};
  json.update(json_of_model(saved.model));
  stream << json << '\n';
}

SavedModel load_model(const std::string& path) {
  return naming_file(path, [&] {
    try {
      return model_in(Json::parse(open_input(path)), path);
    } catch (const InvalidInput& error) {
      throw UserError("is damaged, or is no model that --save wrote: {}", error.what());
    } catch (const Json::exception&) {
      throw UserError("is damaged, or is no model that --save wrote");
    }
  });
}

}  // namespace kantor::programs
