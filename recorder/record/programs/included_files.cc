#include "recorder/record/programs/included_files.h"

#include "base/text/text.h"
#include "recorder/data/build_inputs.h"
#include "recorder/record/programs/driver_probe.h"

namespace cltape {
namespace {

// Kept with a context: what its driver has said, by the devices and options of the probe.
struct ProbedBefore {
  std::map<std::pair<std::vector<ObjectName>, std::string>, std::map<std::string, Truth>> answers;
};

// Returns the status of the probe. After a failure, each answer is no.
cl_int AskAboutMacros(const std::vector<std::string>& questions, const CallRecord& build, const ObjectPtr& context,
                      Backend& driver, RecordingLock& lock, DriverAnswers& answers) {
  const std::string options = ProbeOptions(SplitOptions(build[Role::kOptions].bytes), questions);
  std::vector<ObjectName> device_names;
  std::vector<cl_device_id> devices;
  for (const Value& device : build[Param::kDeviceList].items) {
    device_names.push_back(device.object);
    devices.push_back(static_cast<cl_device_id>(device.pointer));
  }
  const auto known = [&]() -> auto& { return context->Part<ProbedBefore>().answers[{device_names, options}]; };
  std::vector<std::string> unasked;
  for (const std::string& question : questions) {
    const auto earlier = known().find(question);
    if (earlier == known().end()) {
      unasked.push_back(question);
    } else if (const Truth answer = earlier->second) {
      answers[question] = *answer;
    }
  }
  if (unasked.empty()) return CL_SUCCESS;
  const auto handle = static_cast<cl_context>(context->handle);
  lock.unlock();
  const Probed probed = ProbeDriver(driver, handle, devices, options, unasked);
  lock.lock();
  for (size_t i = 0; i < unasked.size(); ++i) {
    const Truth answer = probed.status == CL_SUCCESS ? known()[unasked[i]] = probed.answers[i] : Truth(false);
    if (answer) answers[unasked[i]] = *answer;
  }
  return probed.status;
}

}  // namespace

void AddIncludes(TracedCall& record, const Step& step, const ChunkSink& keep, Notes& notes, Backend& driver,
                 RecordingLock& lock) {
  DriverAnswers answers;
  Includes includes = FindIncludes(record, step);
  // An answer can lead to a branch with new questions.
  for (size_t before = 0; !includes.questions.empty(); before = answers.size()) {
    const ObjectPtr context = step.Named(record, Param::kProgram)->context;
    const cl_int status =
        context ? AskAboutMacros(includes.questions, record, context, driver, lock, answers) : CL_INVALID_CONTEXT;
    // The program's own build fails with these too, and reads no file.
    if (status != CL_SUCCESS && status != CL_INVALID_BUILD_OPTIONS && status != CL_COMPILER_NOT_AVAILABLE)
      notes.Add(Note::Kind::kLimit, "the driver failed a build that was to tell which headers a kernel includes");
    if (answers.size() == before) break;
    includes = FindIncludes(record, step, false, answers);
  }
  std::ranges::move(HeaderTransfers(includes, keep), std::back_inserter(record.transfers));
  for (const std::string& directive : includes.unresolved) {
    notes.Add(Note::Kind::kLimit, "cltape can't work out which files a kernel reads, because of " + Quote(directive));
  }
}

}  // namespace cltape
