#pragma once
#include <list>

#include "workflows/shards/placement.h"
#include "workflows/shards/record.h"

namespace verilane {

/// A shard's hold on the names of its results, from before it runs until it has left a record beside each.
/// Every rank runs the same command line, so a name that two of them use is an easy mistake.
class ShardClaim {
 public:
  /// The record needs its job, words and files. Throws the input error `shard-collision` if another shard is
  /// writing one of those, or if one has written it and this shard was placed by a launcher.
  ShardClaim(const Placement& placement, ShardRecord record, Monitor& monitor);

  /// To be called once the results are complete.
  void seal(JobOutcome outcome, double elaborate_seconds, double program_seconds);

 private:
  /// On a record's file, which stays empty until it is sealed.
  class Lock {
   public:
    explicit Lock(const std::string& result);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    std::string path_;
    int file_;
  };

  ShardRecord record_;
  std::list<Lock> locks_;
};

}  // namespace verilane
