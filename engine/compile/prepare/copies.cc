#include "engine/compile/prepare/copies.h"

#include <bit>

#include "engine/compile/prepare/accesses.h"

namespace cltape::engine {
namespace {

class CopyExpander {
 public:
  explicit CopyExpander(llvm::MemIntrinsic* copy) : copy_(copy), builder_(copy) {
    alignment_ = copy->getDestAlign().valueOrOne();
    if (const auto* transfer = dyn_cast<llvm::MemTransferInst>(copy))
      alignment_ = std::min(alignment_, transfer->getSourceAlign().valueOrOne());
  }

  void Run() {
    const auto* length = dyn_cast<llvm::ConstantInt>(copy_->getLength());
    if (length == nullptr) return MoveBytes(builder_.CreateZExt(copy_->getLength(), builder_.getInt64Ty()));
    if (isa<llvm::MemMoveInst>(copy_)) return MoveBytes(builder_.getInt64(length->getZExtValue()));
    const llvm::MDNode* fields = copy_->getMetadata(llvm::LLVMContext::MD_tbaa_struct);
    uint64_t done = 0;
    for (unsigned i = 0; fields != nullptr && i < fields->getNumOperands(); i += 3) {
      const uint64_t offset = NumberIn(*fields, i);
      const uint64_t size = NumberIn(*fields, i + 1);
      if (offset < done) continue;
      MoveRange(done, offset - done, kPaddingNote);
      if (llvm::Type* type = FieldType(*cast<llvm::MDNode>(fields->getOperand(i + 2)), size)) {
        Move(builder_.getInt64(offset), type, llvm::commonAlignment(alignment_, offset), "");
      } else {
        MoveRange(offset, size, NoteFor(offset));
      }
      done = offset + size;
    }
    MoveRange(done, length->getZExtValue() - done, done != 0 ? llvm::StringRef(kPaddingNote) : NoteFor(0));
  }

 private:
  // Null for an array, a vector or a union, which Clang calls characters. A pointer is "p1 float" or the like.
  llvm::Type* FieldType(const llvm::MDNode& tag, uint64_t size) {
    const llvm::StringRef name =
        cast<llvm::MDString>(cast<llvm::MDNode>(tag.getOperand(1))->getOperand(0))->getString();
    if (name.contains("pointer") || (name.size() > 2 && name[0] == 'p' && name[2] == ' '))
      return builder_.getPtrTy(static_cast<unsigned>(Space::kGeneric));
    if (name == "float") return builder_.getFloatTy();
    if (name == "double") return builder_.getDoubleTy();
    return name.contains("char") || size > 8 ? nullptr : builder_.getIntNTy(size * 8);
  }

  // For such a field, by the type of the variable that is copied. Where a union or a struct in an array has padding is
  // not known, so all of it may be.
  llvm::StringRef NoteFor(uint64_t offset) const {
    const auto* transfer = dyn_cast<llvm::MemTransferInst>(copy_);
    llvm::Type* type = transfer != nullptr ? VariableTypeOf(transfer->getRawSource()) : nullptr;
    const llvm::DataLayout& layout = copy_->getDataLayout();
    const uint64_t size = cast<llvm::ConstantInt>(copy_->getLength())->getZExtValue();
    while (type != nullptr && type->isArrayTy() && layout.getTypeAllocSize(type) > size)
      type = type->getArrayElementType();
    if (type == nullptr || layout.getTypeAllocSize(type) != size) return "";
    while (auto* record = dyn_cast<llvm::StructType>(type)) {
      if (record->hasName() && record->getName().starts_with("union.")) return kPaddingNote;
      const llvm::StructLayout* fields = layout.getStructLayout(record);
      const unsigned field = fields->getElementContainingOffset(offset);
      offset -= fields->getElementOffset(field);
      type = record->getElementType(field);
    }
    while (type->isArrayTy()) type = type->getArrayElementType();
    if (type->isVectorTy()) return "";
    return type->isStructTy() ? kPaddingNote : kArrayNote;
  }

  void MoveRange(uint64_t offset, uint64_t size, llvm::StringRef note) {
    constexpr uint64_t kPiece = 64;
    constexpr uint64_t kMostPiecesInLine = 8;
    const auto piece = [&](llvm::Value* at, uint64_t bytes, llvm::Align alignment) {
      const uint64_t lane = bytes > 8 ? std::min<uint64_t>(4, alignment.value()) : 1;
      Move(at, WithLanes(builder_.getIntNTy(lane * 8), bytes / lane), alignment, note);
    };
    const uint64_t end = offset + size;
    if (size / kPiece > kMostPiecesInLine) {
      EmitLoop(builder_, builder_.getInt64(size / kPiece), [&](llvm::Value* index) {
        piece(builder_.CreateAdd(builder_.CreateMul(index, builder_.getInt64(kPiece)), builder_.getInt64(offset)),
              kPiece, llvm::commonAlignment(alignment_, offset | kPiece));
      });
      offset += size / kPiece * kPiece;
    }
    for (uint64_t bytes = 0; offset < end; offset += bytes) {
      bytes = std::min(kPiece, std::bit_floor(end - offset));
      piece(builder_.getInt64(offset), bytes, llvm::commonAlignment(alignment_, offset));
    }
  }

  void MoveBytes(llvm::Value* count) {
    llvm::Value* backwards = builder_.getFalse();
    if (auto* move = dyn_cast<llvm::MemMoveInst>(copy_)) {
      backwards = builder_.CreateICmpUGT(builder_.CreatePtrToInt(move->getRawDest(), builder_.getInt64Ty()),
                                         builder_.CreatePtrToInt(move->getRawSource(), builder_.getInt64Ty()));
    }
    EmitLoop(builder_, count, [&](llvm::Value* index) {
      llvm::Value* at = builder_.CreateSelect(backwards, builder_.CreateAdd(count, builder_.CreateNot(index)), index);
      Move(at, builder_.getInt8Ty(), llvm::Align(1), kPaddingNote);
    });
  }

  void Move(llvm::Value* offset, llvm::Type* type, llvm::Align alignment, llvm::StringRef note) {
    llvm::Value* value = nullptr;
    if (auto* transfer = dyn_cast<llvm::MemTransferInst>(copy_)) {
      value = builder_.CreateAlignedLoad(type, builder_.CreatePtrAdd(transfer->getRawSource(), offset), alignment);
    } else {
      value = builder_.CreateVectorSplat(type->getPrimitiveSizeInBits() / 8, cast<llvm::MemSetInst>(copy_)->getValue());
      value = builder_.CreateBitCast(value, type);
    }
    auto* store = builder_.CreateAlignedStore(value, builder_.CreatePtrAdd(copy_->getRawDest(), offset), alignment);
    if (!note.empty()) store->setMetadata(note, llvm::MDNode::get(store->getContext(), {}));
  }

  llvm::MemIntrinsic* copy_;
  llvm::IRBuilder<> builder_;
  llvm::Align alignment_;
};

}  // namespace

void CopyStructParameters(llvm::Function& function) {
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::Type* type = parameter.getParamByValType();
    const llvm::Align alignment = parameter.getParamAlign().valueOrOne();
    llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
    llvm::AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(alignment, copy->getAlign()));
    parameter.replaceAllUsesWith(copy);
    builder.SetInsertPointPastAllocas(&function);
    builder.CreateMemCpy(copy, alignment, &parameter, alignment, function.getDataLayout().getTypeAllocSize(type));
    parameter.removeAttr(llvm::Attribute::ByVal);
  }
}

void ExpandCopies(llvm::Function& function) {
  for (llvm::MemIntrinsic* copy : AllOf<llvm::MemIntrinsic>(function)) {
    CopyExpander(copy).Run();
    copy->eraseFromParent();
  }
}

}  // namespace cltape::engine
