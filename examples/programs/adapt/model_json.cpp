#include "adapt/model_json.hpp"

#include <limits>
#include <nlohmann/json.hpp>
#include <vector>

namespace kantor::programs {
namespace {

/// A list of rows. JSON has no infinity, so a fence that is absent becomes the largest double.
nlohmann::ordered_json json_of(const Matrix& values) {
  constexpr double largest = std::numeric_limits<double>::max();
  const Matrix finite = values.cwiseMax(-largest).cwiseMin(largest);
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const auto row : finite.rowwise())
    rows.push_back(std::vector(row.data(), row.data() + row.size()));
  return rows;
}

Matrix matrix_in(const nlohmann::ordered_json& json) {
  std::vector<double> values;
  for (const nlohmann::ordered_json& row : json.get_ref<const nlohmann::ordered_json::array_t&>()) {
    if (row.size() != json[0].size()) throw InvalidInput("its rows differ in length");
    for (const nlohmann::ordered_json& value : row) values.push_back(value.get<double>());
  }
  const auto rows = static_cast<Eigen::Index>(json.size());
  return Matrix::Map(values.data(), rows, rows == 0 ? 0 : std::ssize(values) / rows);
}

Eigen::RowVectorXd vector_in(const nlohmann::ordered_json& json) {
  const auto values = json.get<std::vector<double>>();
  return Eigen::RowVectorXd::Map(values.data(), std::ssize(values));
}

}  // namespace

nlohmann::ordered_json json_of_model(const FittedModel& model) {
  const adapt::Scaler::Statistics& scaler = model.scaler.statistics();
  const auto* const ridge = std::get_if<adapt::Ridge>(&model.classifier);
  auto layers = nlohmann::ordered_json::array();
  if (ridge != nullptr) {
    layers.push_back(json_of(ridge->coefficients()));
  } else {
    for (const auto& layer : std::get<adapt::Perceptron>(model.classifier).layers())
      layers.push_back(json_of(layer.cast<double>()));
  }
  return {{"model", ridge != nullptr ? "ridge" : "perceptron"},
          {"features", scaler.columns},
          {"scaler",
           {{"takes_roots", scaler.takes_roots},
            {"centre", json_of(scaler.centre)[0]},
            {"factors", json_of(scaler.factors)[0]},
            {"fences", json_of(scaler.fences)}}},
          {"layers", layers}};
}

FittedModel model_in_json(const nlohmann::ordered_json& json, Eigen::Index classes) {
  const auto& scaler = json.at("scaler");
  const auto features = json.at("features").get<Eigen::Index>();
  FittedModel model{
      adapt::Scaler::from_statistics({.columns = features,
                                      .takes_roots = scaler.at("takes_roots").get<bool>(),
                                      .centre = vector_in(scaler.at("centre")),
                                      .factors = vector_in(scaler.at("factors")),
                                      .fences = matrix_in(scaler.at("fences"))})};
  std::vector<adapt::FloatMatrix> layers;
  for (const auto& layer : json.at("layers")) layers.emplace_back(matrix_in(layer).cast<float>());
  if (json.at("model") == "ridge") {
    model.classifier = adapt::Ridge::from_coefficients(matrix_in(json.at("layers").at(0)));
  } else {
    model.classifier = adapt::Perceptron::from_layers(layers);
  }
  if (features + 1 != layers.front().rows() || classes != layers.back().cols())
    throw InvalidInput("its classes or columns do not fit its layers");
  return model;
}

}  // namespace kantor::programs
