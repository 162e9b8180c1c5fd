// OpenCL 1.x promises of a blocking write only that its source may be used again.
#include <functional>

#include "simulator/simulated_host.h"

namespace cltape::test::blocking_write {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::IsEmpty;

using Step = std::function<void(SimulatedHost& host, cl_command_queue writer, cl_event written)>;

std::vector<std::string> HazardsOfAReadOnAnotherQueue(const char* profile, uint64_t seed, const Step& between) {
  SimulatedHost host({DeviceProfile::Named(profile)}, {.seed = seed});
  cl_command_queue writer = host.Queue();
  cl_mem buffer = host.Buffer();
  Ints source(kCount, 3);
  cl_event* written = host.NewEvent();
  host.api.EnqueueWriteBuffer(writer, buffer, CL_TRUE, 0, kBytes, source.data(), 0, nullptr, written);
  source.assign(kCount, 4);
  between(host, writer, *written);
  EXPECT_EQ(host.Read(buffer), Ints(kCount, 3));
  return host.TakeHazards();
}

TEST(BlockingWrite, RacesWithAnotherQueueOnlyOnOpenCl1) {
  const Step nothing = [](SimulatedHost&, cl_command_queue, cl_event) {};
  const Step second_write = [](SimulatedHost& host, cl_command_queue writer, cl_event) {
    host.Write(host.Buffer(), Ints(kCount), writer);
  };
  for (uint64_t seed = 0; seed < 12; ++seed) {
    for (const Step& step : {nothing, second_write}) {
      EXPECT_THAT(HazardsOfAReadOnAnotherQueue("apple-m4-pro", seed, step),
                  ElementsAre(ContainsRegex("race: .*WriteBuffer. writes and .*ReadBuffer. reads .* OpenCL 1.x, a "
                                            "blocking write may return before it is complete")));
      EXPECT_THAT(HazardsOfAReadOnAnotherQueue("amd-radeon-vii", seed, step), IsEmpty());
    }
  }
}

TEST(BlockingWrite, IsCompleteAfterAnyWaitForIt) {
  const std::vector<Step> waits = {
      [](SimulatedHost& host, cl_command_queue writer, cl_event) { host.api.Finish(writer); },
      [](SimulatedHost& host, cl_command_queue writer, cl_event) { host.Read(host.Filled(0), writer); },
      [](SimulatedHost& host, cl_command_queue, cl_event written) { host.api.WaitForEvents(1, &written); },
      [](SimulatedHost& host, cl_command_queue, cl_event written) { EXPECT_EQ(host.Status(written), CL_COMPLETE); },
      [](SimulatedHost& host, cl_command_queue, cl_event written) {
        host.api.EnqueueBarrierWithWaitList(host.queue, 1, &written, nullptr);
      }};
  for (uint64_t seed = 0; seed < 12; ++seed) {
    for (const Step& wait : waits) EXPECT_THAT(HazardsOfAReadOnAnotherQueue("apple-m4-pro", seed, wait), IsEmpty());
  }
}

TEST(BlockingWrite, GivesBackTheHostMemoryOfEarlierTransfersOnItsQueue) {
  Ints source(kCount, 1);
  SimulatedHost host({DeviceProfile::Named("apple-m4-pro")});
  cl_mem first = host.Buffer();
  host.api.EnqueueWriteBuffer(host.queue, first, CL_FALSE, 0, kBytes, source.data(), 0, nullptr, nullptr);
  host.Write(host.Buffer(), source);
  source.assign(kCount, 2);
  EXPECT_EQ(host.Read(first), Ints(kCount, 1));
}

}  // namespace
}  // namespace cltape::test::blocking_write
