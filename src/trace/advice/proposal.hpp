// Advice for GPU programs. An adviser only proposes an edit to the graph, and the replay prices it.
#pragma once

#include <functional>
#include <string>

#include "trace/advice/adviser.hpp"
#include "trace/graph/edits.hpp"
#include "trace/graph/loops.hpp"
#include "trace/graph/prices.hpp"
#include "trace/model/stack_facts.hpp"

namespace ferry::trace {

struct Remedy {
  std::string_view text;
  /// A line or two that show it.
  std::string_view code;
};

/// One remedy in the words of each framework. Plain CUDA's serves where another has none.
struct Remedies {
  Remedy cuda;
  Remedy pytorch;
  Remedy jax;
  Remedy cupy;
  Remedy numba;

  Remedy of(Framework framework) const;
};

/// The places of one line, or a part of them.
struct Line {
  std::vector<const Place*> places;

  /// The place with the most time.
  const Place& main() const;
  CallSums sum(CallSums Place::* calls = &Place::all) const;
  std::uint64_t rounds() const;
};

/// How much a user has to change: nothing, some lines, the loop's order, or the whole step. More must save
/// more to be worth it, and to come first.
enum class Effort { none, local, rewrite, whole_step };

struct Proposal {
  /// A stable word, such as `pageable_copy`.
  std::string_view kind;
  Effort effort = Effort::local;
  /// Where the advice leads, and the native stack below that, which may be null.
  const Stack* stack = nullptr;
  const Stack* native_stack = nullptr;
  /// Null if it is the stack's.
  const Site* site = nullptr;
  /// What the line did, as a predicate: `copied 41 GB from pageable memory ...`.
  std::string evidence;
  Remedy remedy;
  /// More than it could save, summed over the processes. It spares the replay for what cannot matter.
  Time at_most{};
  /// A wait that stands in the edit's way. Advice that takes it out comes first, even if it saves little.
  const Place* obstacle = nullptr;
  /// Returns false if the edit does not apply after those that were made.
  std::function<bool(Edits&)> edit;

  /// For an edit of several lines that hide each other: the lines, and the proposal for some of them.
  std::vector<Line> lines;
  std::function<Proposal(std::vector<Line>)> for_lines;
};

/// What advisers see.
struct Facts {
  Facts(const Graph& traced, Prices& machine);

  /// That of the place, or else of most of the program.
  Framework framework_at(const Place& place) const;
  /// The places that `match`, by site and route.
  std::vector<Line> lines(const std::function<bool(const Place&)>& match) const;
  /// The synchronisations that belong to a place's copies.
  std::vector<const Place*> waits_of(const Place& copy) const;

  const Graph& graph;
  Prices& prices;
  std::vector<Loop> loops;
  Framework framework = Framework::cuda;
};

/// The places of all these lines.
Line joined(const std::vector<Line>& lines);

/// ` together with 2 other lines`, or nothing for one line.
std::string with_other_lines(const std::vector<Line>& lines);

/// A proposal about one line's main place.
Proposal proposal_at(const Line& line, std::string_view kind, Effort effort = Effort::local);

/// Gives a place's copies pinned host memory, and the profile's time for that if there is one.
void pin(const Place& copy, Edits& edits);

/// Takes out a place's calls, and the way to each.
void remove_calls(const Place& place, Edits& edits);

/// `file.py:3` for `/path/file.py:3`.
std::string_view short_place(const Site& site);

// Each is defined in the file of its name.
using Proposals = std::vector<Proposal>;
void propose_for_boost(const Facts& facts, Proposals& proposals);
void propose_for_pageable_copies(const Facts& facts, Proposals& proposals);
void propose_for_small_copies(const Facts& facts, Proposals& proposals);
void propose_for_allocations(const Facts& facts, Proposals& proposals);
void propose_for_emptied_cache(const Facts& facts, Proposals& proposals);
void propose_for_waits(const Facts& facts, Proposals& proposals);
void propose_for_overlap(const Facts& facts, Proposals& proposals);
void propose_for_migrations(const Facts& facts, Proposals& proposals);
void propose_for_repeated_data(const Facts& facts, Proposals& proposals);
void propose_for_loaders(const Facts& facts, Proposals& proposals);
void propose_for_launches(const Facts& facts, Proposals& proposals);
void propose_for_stream_waits(const Facts& facts, Proposals& proposals);
void propose_for_late_ranks(const Facts& facts, Proposals& proposals);

}  // namespace ferry::trace
