// Leads from each program binary that cltape has handed to a program to its origin, for the later run in which the
// program takes the binary from its cache. It is a folder in the user's cache, and may be removed at any time.
//
// Nearly all kernel caches are keyed by the driver's version. The recorder adds a suffix to that which is this index's
// own, so those caches offer it only binaries that are known here, and what a run without cltape finds there stays as
// it was.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cltape {

// "-cltape-" and eight hexadecimal digits. If the index can't be written, they are new in each process.
const std::string& DriverVersionSuffix();
std::string_view WithoutDriverVersionSuffix(std::string_view version);

// Changes the suffix of a C string to one that no index has, for a replay whose rules let other code pass for the
// recorded.
void SetSuffixOfAcceptedChanges(std::span<char> version);
bool HasSuffixOfAcceptedChanges(std::string_view version);

// These take a binary for each device, of which some may be empty. Neither throws. Origins are encoded, and one binary
// can have several: a comment or an unused macro leaves no mark on it. The latest comes first.
void IndexBinaries(const std::vector<std::string_view>& binaries, std::string_view origin);
std::vector<std::string> IndexedOrigins(const std::vector<std::string>& binaries);

}  // namespace cltape
