// Follows made-up boxes from frame to frame, through missed detections and false alarms.
#include <kantor/assign.hpp>

#include <Eigen/Geometry>
#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

namespace {

using Box = Eigen::AlignedBox2d;

struct Detection {
  Box box;
  /// Which object it truly is, or -1. The tracker uses this only to count its mistakes.
  int object = -1;
};

struct Track {
  Detection last;
  Eigen::Vector2d velocity = Eigen::Vector2d::Zero();
  int frames_unseen = 0;
};

/// One less the intersection over the union.
double mismatch(const Box& a, const Box& b) {
  const double shared = a.intersects(b) ? a.intersection(b).volume() : 0;
  return 1 - shared / (a.volume() + b.volume() - shared);
}

/// Twelve objects cross a ring. One detection in ten is missed, and each frame has a false one.
std::vector<Detection> detect(int frame, std::mt19937& random) {
  constexpr int objects = 12;
  const auto jitter = [&] { return static_cast<double>(random() % 201) / 100 - 1; };
  const auto box_at = [&](const Eigen::Vector2d& centre) {
    const Eigen::Vector2d corner = centre + Eigen::Vector2d{jitter(), jitter()};
    return Box(corner, corner + Eigen::Vector2d(40, 60));
  };
  std::vector<Detection> seen{{box_at({900 * jitter(), 1200 + 400 * jitter()})}};
  for (int k = 0; k < objects; ++k) {
    const Eigen::Vector2d centre =
        Eigen::Rotation2Dd(0.52 * k) * Eigen::Vector2d(4.0 * frame - 400, 150);
    if (random() % 10 != 0) seen.push_back({box_at(centre), k});
  }
  return seen;
}

}  // namespace

int main() {
  constexpr int patience = 5;
  std::mt19937 random(1);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed): one fixed film
  std::vector<Track> tracks;
  int found = 0;
  int confused = 0;
  for (int frame = 0; frame < 200; ++frame) {
    const std::vector<Detection> seen = detect(frame, random);
    for (Track& track : tracks) {
      track.last.box.translate(track.velocity);
      ++track.frames_unseen;
    }
    const auto cost = Eigen::MatrixXd::NullaryExpr(
        std::ssize(tracks), std::ssize(seen), [&](Eigen::Index i, Eigen::Index j) {
          return mismatch(tracks.data()[i].last.box, seen.data()[j].box);
        });

    // Boxes that share less than 0.3 of their union are never a pair.
    const auto pairs = kantor::assign(cost, {.max_cost = 0.7});

    for (int j = 0; j < pairs.source_of.size(); ++j) {
      const Detection& detection = seen.data()[j];
      if (pairs.source_of[j] < 0) {
        tracks.push_back({detection});
        found += detection.object >= 0 ? 1 : 0;
        continue;
      }
      Track& track = tracks.data()[pairs.source_of[j]];
      confused += track.last.object != detection.object ? 1 : 0;
      track.velocity += 0.3 * (detection.box.center() - track.last.box.center());
      track.last = detection;
      track.frames_unseen = 0;
    }
    std::erase_if(tracks, [](const Track& track) { return track.frames_unseen > patience; });
  }
  std::cout << found << " objects tracked, " << confused << " confused\n";
}
