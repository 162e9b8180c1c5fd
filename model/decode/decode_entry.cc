#include "api/call/mutable_dispatch.h"
#include "base/bytes/raw.h"
#include "base/os/memory/readable.h"
#include "model/decode/decode.h"
#include "model/decode/value_reader.h"
#include "model/effects/imports.h"
#include "model/effects/made_up_calls.h"
#include "model/effects/rules.h"
#include "model/layout/pixel_format.h"

namespace cltape {
namespace {

constexpr size_t kMaxProperties = 1024;
constexpr size_t kMaxCodeBytes = size_t{1} << 31;

class EntryDecoder {
 public:
  EntryDecoder(const Call& call, ObjectTable& objects) : call_(call), objects_(objects), reader_(objects) {}

  // `value` is null, or an earlier argument for this parameter. Most arguments are numbers, handles or null pointers,
  // and to move a whole Value costs more than those do.
  void Decode(size_t position, Value& value) {
    const ParameterInfo& parameter = call_.info().parameters[position];
    const Role role = parameter.role;
    if (role == Role::kNumber || role == Role::kQuery || role == Role::kCapacity) {
      value.type = Value::Type::kNumber;
      value.number = call_.At(position);
    } else if (role == Role::kHandle) {
      value.pointer = call_.At<void*>(position);
      value.object = reader_.NameOf(value.pointer, parameter.kind);
      value.type = value.object ? Value::Type::kObject : Value::Type::kNull;
    } else if (call_.At(position) != 0 || !value.null() || role == Role::kBlocking || role == Role::kMapping) {
      value = Follow(position);
    }
  }

 private:
  Value Follow(size_t position) {
    const ParameterInfo& parameter = call_.info().parameters[position];
    void* pointer = call_.At<void*>(position);
    const uint64_t length = call_.Length(parameter);
    switch (parameter.role) {
      case Role::kBlocking:
        return Value::Number(call_.At(position) != 0 ? 1 : 0);
      case Role::kHandles:
        return List(pointer, length, [&](void* handle) { return reader_.Handle(handle, parameter.kind); });
      case Role::kNumbers:
        if (parameter.length_from >= 0 && parameter.length_from == call_.info().Position(Param::kWorkDim))
          return WorkSizes(pointer, length);
        return Numbers(pointer, OriginLength(parameter.id).value_or(length),
                       parameter.element_size == sizeof(cl_uint) ? sizeof(cl_uint) : sizeof(size_t));
      case Role::kText:
      case Role::kOptions:
        return ReadText(static_cast<char*>(pointer), kMaxArgumentBytes);
      case Role::kTexts:
        return List(pointer, length, [](void* text) { return ReadText(static_cast<char*>(text), kMaxArgumentBytes); });
      case Role::kBytes:
        return Bytes(pointer, length);
      case Role::kColor:
        return Bytes(pointer, ColorSize());
      case Role::kProperties:
        return IsReadable(pointer, 1) ? reader_.Properties(pointer, kMaxProperties) : Value::Pointer(pointer);
      case Role::kImageFormat:
        return Format(static_cast<const cl_image_format*>(pointer));
      case Role::kImageDesc:
        return Desc(static_cast<const cl_image_desc*>(pointer));
      case Role::kArgument:
        return Argument(pointer, length);
      case Role::kExecInfo:
        return ExecInfo(call_.Get(Param::kParamName), pointer, length);
      case Role::kDeviceAddress:
        return reader_.DevicePointer(pointer);
      case Role::kConfigs:
        return List(pointer, length,
                    [&](void* config) { return Dispatch(static_cast<const MutableDispatch*>(config)); });
      case Role::kMemory:
        return reader_.Pointer(pointer);
      case Role::kMemories:
        return List(pointer, length, [&](void* item) { return reader_.Pointer(item); });
      case Role::kMapping:
        return Mapped(pointer);
      case Role::kStatus:
        return {};
      default:
        return Value::Pointer(pointer);
    }
  }

  static bool Fits(const void* pointer, uint64_t size) {
    return pointer != nullptr && size <= kMaxArgumentBytes && IsReadable(pointer, size);
  }

  static Value Bytes(const void* pointer, uint64_t size) {
    return Fits(pointer, size) ? Value::Bytes({static_cast<const char*>(pointer), size}) : Value::Pointer(pointer);
  }

  template <typename Item>
  static Value List(const void* array, uint64_t length, Item item) {
    if (array == nullptr || length > kMaxListLength || !IsReadable(array, length * sizeof(void*))) {
      return Value::Pointer(array);
    }
    std::vector<Value> items;
    items.reserve(length);
    for (size_t i = 0; i < length; ++i) items.push_back(item(reinterpret_cast<void*>(WordAt(array, i))));
    return Value::List(std::move(items));
  }

  static Value Numbers(const void* array, uint64_t length, size_t size) {
    if (array == nullptr || length > kMaxListLength || !IsReadable(array, length * size)) return Value::Pointer(array);
    std::vector<Value> items;
    items.reserve(length);
    for (size_t i = 0; i < length; ++i)
      items.push_back(Value::Number(ValueIn({static_cast<const char*>(array) + i * size, size})));
    return Value::List(std::move(items));
  }

  static Value WorkSizes(const void* sizes, uint64_t dimensions) {
    return dimensions > 3 ? Value::Pointer(sizes) : Numbers(sizes, dimensions, sizeof(size_t));
  }

  Value Argument(const void* value, uint64_t size) const {
    return Fits(value, size) ? reader_.Argument({static_cast<const char*>(value), size}) : Value::Pointer(value);
  }

  Value ExecInfo(uint64_t name, const void* value, uint64_t size) const {
    if (!ListsPointers(name)) return Bytes(value, size);
    return List(value, size / sizeof(void*), [&](void* item) {
      return name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT ? reader_.DevicePointer(item) : reader_.Pointer(item);
    });
  }

  template <typename Decoder>
  static Value Settings(const MutableSetting* list, cl_uint count, Decoder value_of) {
    if (count == 0) return Value::List({});
    if (!Fits(list, uint64_t{count} * sizeof *list)) return Value::Pointer(list);
    Value settings = Value::List({});
    for (const MutableSetting& one : std::span(list, count)) {
      settings.items.push_back(Value::List({Value::Number(one.key), Value::Number(one.size), value_of(one)}));
    }
    return settings;
  }

  Value Dispatch(const MutableDispatch* config) {
    if (!Fits(config, sizeof *config)) return Value::Pointer(config);
    // The size of a pointer's setting means nothing, and may be unset.
    const uint64_t dimensions = config->work_dim != 0 ? config->work_dim : DimensionsOf(config->command);
    const auto sizes = [&](const size_t* given) { return WorkSizes(given, dimensions); };
    Value svm_args = Settings(config->svm_args, config->num_svm_args,
                              [&](const MutableSetting& one) { return reader_.Pointer(one.value); });
    for (Value& argument : svm_args.items) argument.items[kSettingSize].number = 0;
    return Value::List({reader_.Handle(config->command, ObjectKind::kMutableCommand),
                        Settings(config->args, config->num_args,
                                 [&](const MutableSetting& one) { return Argument(one.value, one.size); }),
                        std::move(svm_args),
                        Settings(config->exec_infos, config->num_exec_infos,
                                 [&](const MutableSetting& one) { return ExecInfo(one.key, one.value, one.size); }),
                        Value::Number(config->work_dim), sizes(config->global_work_offset),
                        sizes(config->global_work_size), sizes(config->local_work_size)});
  }

  static Value Format(const cl_image_format* format) {
    if (!Fits(format, sizeof *format)) return Value::Pointer(format);
    return Value::List({Value::Number(format->image_channel_order), Value::Number(format->image_channel_data_type)});
  }

  // Programs leave unset the fields that the image's type doesn't use.
  Value Desc(const cl_image_desc* desc) {
    if (!Fits(desc, sizeof *desc)) return Value::Pointer(desc);
    const cl_mem_object_type type = desc->image_type;
    const bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    const bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const bool has_height = is_3d || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    // A plane takes its size from the planar image, and its depth says which it is.
    const ImageLayout* parent = ImageOf(desc->buffer);
    const bool is_plane = parent != nullptr && parent->planar;
    return Value::List({Value::Number(type), Value::Number(is_plane ? 0 : desc->image_width),
                        Value::Number(has_height && !is_plane ? desc->image_height : 0),
                        Value::Number(is_3d || is_plane ? desc->image_depth : 0),
                        Value::Number(is_array ? desc->image_array_size : 0), Value::Number(desc->image_row_pitch),
                        Value::Number(is_3d || is_array ? desc->image_slice_pitch : 0),
                        Value::Number(desc->num_mip_levels), Value::Number(desc->num_samples),
                        reader_.Handle(desc->buffer, ObjectKind::kBuffer)});
  }

  uint64_t DimensionsOf(const void* command) const {
    const ObjectPtr& handle = objects_.FindHandle(command);
    const auto* buffer = As<CommandBufferObject>(objects_.FindHandle(call_.Get<void*>(Param::kCommandBuffer)));
    if (!handle || buffer == nullptr || !buffer->mutable_entries.contains(handle->name)) return 0;
    return buffer->entries[buffer->mutable_entries.at(handle->name)].dimensions;
  }

  const ImageLayout* ImageOf(const void* handle) const {
    const Memory* memory = As<Memory>(objects_.FindHandle(handle));
    return memory != nullptr && memory->image ? &*memory->image : nullptr;
  }

  // None unless the parameter is an origin in an image.
  std::optional<size_t> OriginLength(Param param) const {
    const EffectRule& rule = RuleOf(call_.info().like);
    const Operand& operand = rule.from.origin == param ? rule.from : rule.to;
    if (operand.origin != param || operand.shape != Operand::Shape::kPixels || !operand.base) return std::nullopt;
    const ImageLayout* image = ImageOf(call_.Get<void*>(*operand.base));
    return image != nullptr ? std::optional(image->OriginLength()) : std::nullopt;
  }

  size_t ColorSize() const {
    const ImageLayout* image = ImageOf(call_.Get<void*>(Param::kImage));
    return PixelFormat(image != nullptr ? image->format : cl_image_format{}).color_size;
  }

  Value Mapped(void* pointer) const {
    const Memory* memory = As<Memory>(objects_.FindHandle(call_.Get<void*>(Param::kMemobj)));
    const Mapping* mapping = memory != nullptr ? memory->mappings.At(pointer) : nullptr;
    if (mapping != nullptr) return Value::Address(memory->name, mapping->offset, pointer);
    return Value::Pointer(pointer);
  }

  const Call& call_;
  ObjectTable& objects_;
  ValueReader reader_;
};

// Appends code that ends with a NUL if `size` is 0 and it is text.
bool AppendCode(const char* code, uint64_t size, bool is_text, std::string& to) {
  if (size == 0 && is_text) {
    const Value text = ReadText(code, kMaxCodeBytes);
    to += text.bytes;
    return text.type == Value::Type::kBytes;
  }
  if (code == nullptr || size > kMaxCodeBytes || !IsReadable(code, size)) return false;
  to.append(code, size);
  return true;
}

}  // namespace

void DecodeEntry(const Call& call, ObjectTable& objects, CallRecord& record) {
  if (std::exchange(record.function, call.function()) != call.function()) record.arguments.clear();
  record.arguments.resize(call.info().parameters.size());
  EntryDecoder decoder(call, objects);
  for (size_t i = 0; i < record.arguments.size(); ++i) decoder.Decode(i, record.arguments[i]);
  if (const std::optional<Import> import = ImportOf(call)) {
    void* bytes = import->host != nullptr ? import->host : objects.MapImport(import->descriptor, import->size);
    SetArgument(record, Param::kHostPtr, Value::Pointer(bytes));
    SetArgument(record, Param::kSize, Value::Number(import->size));
  }
}

void NameForeignArgument(CallRecord& record, ObjectTable& objects) {
  Value& value = record.arguments[record.info().Position(Role::kArgument)];
  value = ValueReader(objects).NewHandle(reinterpret_cast<void*>(WordAt(value.bytes.data(), 0)), ObjectKind::kBuffer);
}

cl_int* PlaceOfPolledStatus(const Call& call) {
  const bool polls =
      call.function() == Function::kGetEventInfo && call.Get(Role::kQuery) == CL_EVENT_COMMAND_EXECUTION_STATUS;
  return polls && call.Get(Role::kCapacity) >= sizeof(cl_int) ? call.Get<cl_int*>(Role::kAnswer) : nullptr;
}

std::vector<std::string> DecodeCode(const Call& call) {
  if (!call.Has(Role::kCode)) return {};
  std::vector<std::string> pieces(1);
  if (call.Has(Param::kIl)) {
    if (!AppendCode(call.Get<const char*>(Param::kIl), call.Get(Param::kLength), false, pieces[0])) return {};
    return pieces;
  }
  const bool is_source = call.Has(Param::kStrings);
  const uint64_t count = call.Get(is_source ? Param::kCount : Param::kNumDevices);
  const void* parts = call.Get<const void*>(is_source ? Param::kStrings : Param::kBinaries);
  const void* lengths = call.Get<const void*>(Param::kLengths);
  if (count == 0 || !IsReadable(parts, count * sizeof(void*)) ||
      ((lengths != nullptr || !is_source) && !IsReadable(lengths, count * sizeof(size_t)))) {
    return {};
  }
  for (size_t i = 0; i < count; ++i) {
    if (i > 0 && !is_source) pieces.emplace_back();
    const auto* part = reinterpret_cast<const char*>(WordAt(parts, i));
    if (!AppendCode(part, lengths != nullptr ? WordAt(lengths, i) : 0, is_source, pieces.back())) return {};
  }
  return pieces;
}

}  // namespace cltape
