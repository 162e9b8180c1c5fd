// cltape stats: sums up a trace's calls, times and bytes.
#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/reports/narrator.h"
#include "analysis/reports/statistics.h"
#include "analysis/walk/record_walk.h"
#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/output/trace_json.h"
#include "cltape/trace_reader.h"

namespace cltape::cli {
namespace {

using Rows = std::vector<std::pair<std::string, CallTotals>>;

Rows CostliestFirst(const std::map<std::string, CallTotals>& totals, bool by_device) {
  Rows rows(totals.begin(), totals.end());
  std::ranges::stable_sort(rows, std::greater(), [&](const auto& row) {
    return std::tuple(by_device ? row.second.device.total : 0, row.second.host.total, row.second.count);
  });
  return rows;
}

std::string Scaled(uint64_t amount, double step, const std::array<const char*, 4>& units) {
  auto value = static_cast<double>(amount);
  size_t unit = 0;
  for (; value >= step && unit + 1 < units.size(); ++unit) value /= step;
  return Format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units.at(unit));
}
std::string Bytes(uint64_t size) { return Scaled(size, 1024, {"bytes", "KiB", "MiB", "GiB"}); }
std::string Time(const TimeSum& sum, uint64_t time) {
  return sum.count == 0 ? "-" : Scaled(time, 1000, {"ns", "us", "ms", "s"});
}

// The name comes last, since it can have any length.
void PrintTable(const Rows& rows, const char* counted, const char* named) {
  const auto print = [](const auto&... cells) {
    std::cout << Format("{:>9} {:>7} {:>10} {:>11} {:>10} {:>10}  {}\n", cells...);
  };
  if (rows.empty()) return;
  print(counted, "failed", "host time", "device time", "mean", "longest", named);
  for (const auto& [name, totals] : rows) {
    const TimeSum& device = totals.device;
    print(totals.count, totals.failed, Time(totals.host, totals.host.total), Time(device, device.total),
          Time(device, device.total / std::max<uint64_t>(device.count, 1)), Time(device, device.longest),
          Escaped(name));
  }
  std::cout << '\n';
}

void PrintText(const Statistics& statistics, const TraceReader& trace) {
  PrintTable(CostliestFirst(statistics.kernels, true), "launches", "kernel");
  PrintTable(CostliestFirst(statistics.functions, false), "calls", "function");
  std::cout << Format("to the device  {}\nto the host    {}\ncopied         {}\nfilled         {}\npeak memory    {}",
                      Bytes(statistics.bytes_to_device), Bytes(statistics.bytes_to_host),
                      Bytes(statistics.bytes_copied), Bytes(statistics.bytes_filled), Bytes(statistics.peak_bytes));
  if (statistics.peak_call != 0) {
    std::cout << ", at call " << statistics.peak_call;
    if (trace.processes().size() > 1) std::cout << " of process " << statistics.peak_process + 1;
  }
  std::cout << (trace.header().timing ? "\n" : "\n\nFor device times, record with --timing.\n");
}

Json TimeJson(const TimeSum& sum) {
  if (sum.count == 0) return nullptr;
  return {{"count", sum.count}, {"total", sum.total}, {"min", sum.shortest}, {"max", sum.longest}};
}

Json TableJson(const Rows& rows) {
  Json table = Json::array();
  for (const auto& [name, totals] : rows) {
    table.push_back({{"name", name},
                     {"count", totals.count},
                     {"failed", totals.failed},
                     {"host_ns", TimeJson(totals.host)},
                     {"device_ns", TimeJson(totals.device)}});
  }
  return table;
}

void PrintJson(const Statistics& statistics) {
  const bool has_peak = statistics.peak_call != 0;
  const Json report = {{"kernels", TableJson(CostliestFirst(statistics.kernels, true))},
                       {"functions", TableJson(CostliestFirst(statistics.functions, false))},
                       {"bytes",
                        {{"to_device", statistics.bytes_to_device},
                         {"to_host", statistics.bytes_to_host},
                         {"copied", statistics.bytes_copied},
                         {"filled", statistics.bytes_filled}}},
                       {"peak_memory",
                        {{"bytes", statistics.peak_bytes},
                         {"process", has_peak ? Json(statistics.peak_process + 1) : Json()},
                         {"call", has_peak ? Json(statistics.peak_call) : Json()}}}};
  std::cout << JsonText(report, 2) << '\n';
}

}  // namespace

int StatsCommand(CommandLine& command) {
  std::string path;
  bool json = false;
  command.Parse({.details = "Device times need a trace from 'record --timing'.",
                 .options = {{"FILE", "", &path, "The trace", kRequired}, {"--json", "", &json, "Print JSON"}}});

  const TraceReader trace(path);
  const Statistics statistics = StatisticsOf(trace);
  json ? PrintJson(statistics) : PrintText(statistics, trace);
  std::cout.flush();
  RequireComplete(trace, trace.Check());
  return kExitOk;
}

}  // namespace cltape::cli
