#include "simulator/objects/context.h"

#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"

namespace cltape::sim {
namespace {

void CreateContext(Request& request) {
  auto context = std::make_shared<Context>();
  context->properties =
      request.ReadProperties({CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC}, CL_INVALID_PROPERTY);
  if (const auto platform = context->properties.Find(CL_CONTEXT_PLATFORM)) {
    request.Lookup<Platform>(reinterpret_cast<const void*>(*platform));
  }
  Require(context->properties.Find(CL_CONTEXT_INTEROP_USER_SYNC).value_or(0) <= CL_TRUE, CL_INVALID_PROPERTY,
          "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
  request.CheckCallback();
  const std::vector<DevicePtr> devices = request.call.Has(Param::kDeviceType)
                                             ? DevicesOfType(request.state, request.Get(Param::kDeviceType))
                                             : request.Objects<Device>(Param::kDeviceList);
  Require(!devices.empty(), CL_INVALID_VALUE, "the list of devices is empty");
  for (const DevicePtr& device : devices) {
    if (std::ranges::find(context->devices, device) == context->devices.end()) context->devices.push_back(device);
  }
  request.Return(context);
}

void GetContextInfo(Request& request) {
  const auto context = request.Object<Context>(Param::kContext);
  if (request.query() == CL_CONTEXT_DEVICES) {
    std::vector<void*> handles(context->devices.size());
    std::ranges::transform(context->devices, handles.begin(), &Device::Reveal);
    return request.Reply(Answer::Array(handles));
  }
  request.ReplyFrom({{CL_CONTEXT_REFERENCE_COUNT, context->ReferenceCount()},
                     {CL_CONTEXT_NUM_DEVICES, context->devices.size()},
                     {CL_CONTEXT_PROPERTIES, context->properties.ToAnswer()}});
}

void SetContextDestructorCallback(Request& request) {
  request.Object<Context>(Param::kContext)->destructor_callbacks.Add(request);
}

}  // namespace

Context::~Context() { destructor_callbacks.Defer(*this); }

bool Context::Has(const Device& device) const {
  return std::ranges::find(devices, &device, &DevicePtr::get) != devices.end() ||
         (device.parent && Has(*device.parent));
}

void DestructorCallbacks::Add(const Request& request) {
  const Callback callback(request.call);
  Require(static_cast<bool>(callback), CL_INVALID_VALUE, "the callback is null");
  callbacks_.push_back(callback);
}

void DestructorCallbacks::Defer(const Object& object) const {
  if (object.registry == nullptr) return;
  for (auto latest = callbacks_.rbegin(); latest != callbacks_.rend(); ++latest) {
    object.registry->Defer([callback = *latest, handle = object.handle] { callback({.handle = handle}); });
  }
}

Handlers ContextHandlers() {
  return {{Function::kCreateContext, CreateContext},
          {Function::kCreateContextFromType, CreateContext},
          {Function::kGetContextInfo, GetContextInfo},
          {Function::kSetContextDestructorCallback, SetContextDestructorCallback}};
}

}  // namespace cltape::sim
