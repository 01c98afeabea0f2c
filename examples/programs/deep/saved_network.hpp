#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <optional>

#include "adapt/class_list.hpp"
#include "adapt/model.hpp"
#include "deep/network.hpp"

// A LibTorch archive of the network, whose attribute "kantor" holds the rest as JSON.
namespace kantor::programs {

/// What the network's outputs stand for, and how it is tested.
struct NetworkNotes {
  ClassList classes;
  bool ten_crops = true;
};

/// A `head` is the classifier of a network that only gives features.
void save_network(std::ostream& stream, const ImageNetwork& network, const NetworkNotes& notes,
                  const std::optional<FittedModel>& head);

struct SavedNetwork {
  std::shared_ptr<ImageNetwork> network;
  NetworkNotes notes;
  std::optional<FittedModel> head;
};

/// @throws UserError, starting with the path.
[[nodiscard]] SavedNetwork load_network(const std::filesystem::path& path);

}  // namespace kantor::programs
