#include "trace/import/torch_names.hpp"

#include "base/text.hpp"

namespace ferry::trace {
namespace {

/// By the start of a name without its vendor's prefix. The first that fits counts.
constexpr auto call_kinds = std::to_array<std::pair<std::string_view, CallKind>>({
    {"LaunchKernel", CallKind::launch},
    {"LaunchCooperative", CallKind::launch},
    {"ModuleLaunch", CallKind::launch},
    {"ExtModuleLaunch", CallKind::launch},
    {"ExtLaunch", CallKind::launch},
    {"GraphLaunch", CallKind::graph},
    {"Memcpy", CallKind::copy},
    {"Memset", CallKind::memset},
    {"DeviceSynchronize", CallKind::sync},
    {"StreamSynchronize", CallKind::sync},
    {"EventSynchronize", CallKind::sync},
    {"CtxSynchronize", CallKind::sync},
    {"EventRecord", CallKind::event_record},
    {"StreamWaitEvent", CallKind::event_wait},
    {"MallocHost", CallKind::pin},
    {"HostAlloc", CallKind::pin},
    {"HostMalloc", CallKind::pin},
    {"HostRegister", CallKind::pin},
    {"FreeHost", CallKind::unpin},
    {"HostFree", CallKind::unpin},
    {"HostUnregister", CallKind::unpin},
    {"Malloc", CallKind::alloc},
    {"MemCreate", CallKind::alloc},
    {"Free", CallKind::free},
    {"MemRelease", CallKind::free},
    {"MemUnmap", CallKind::other},
    {"ModuleLoad", CallKind::load},
    {"GraphInstantiate", CallKind::load},
});

/// Python's own modules and well-known packages, each with a space on either side.
constexpr std::string_view library_names =
    " abc asyncio collections concurrent contextlib copy ctypes dataclasses enum functools importlib inspect "
    "json logging"
    " multiprocessing os pickle queue random re runpy selectors socket subprocess threading traceback typing "
    "warnings weakref"
    " _weakrefset PIL accelerate apex cv2 datasets deepspeed diffusers einops fairscale flash_attn lightning "
    "lightning_fabric"
    " megatron numpy pandas peft pytorch_lightning scipy sglang sklearn sympy timm torch torchaudio "
    "torchdata torchmetrics"
    " torchrec torchvision tqdm transformer_engine transformers triton vllm wandb webdataset ";

bool is_own_file(std::string_view file, const CodeOwners& owners) {
  if (owners.python_file(file) != PythonFile::own) return false;
  const auto names_file = [&](const std::string& part) { return file.find(part) != std::string_view::npos; };
  return std::ranges::any_of(owners.own, names_file) ||
         library_names.find(fmt::format(" {} ", file.substr(0, file.find_first_of("/.")))) ==
             std::string_view::npos;
}

}  // namespace

std::optional<CallKind> kind_of_call(std::string_view name) {
  for (const std::string_view vendor : {"cuda", "cu", "hip"}) {
    if (!name.starts_with(vendor)) continue;
    for (const auto& [start, kind] : call_kinds) {
      if (name.substr(vendor.size()).starts_with(start)) return kind;
    }
  }
  return std::nullopt;
}

Route route_of_copy(std::string_view name, int device) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const Memory gpu{MemoryKind::device, device};
  const Memory host{has("Pageable") ? MemoryKind::pageable : MemoryKind::pinned, 0};
  if (has("HtoD") || has("HostToDevice")) return {host, gpu};
  if (has("DtoH") || has("DeviceToHost")) return {gpu, host};
  return has("HtoH") ? Route{host, host} : Route{gpu, gpu};
}

std::string kernel_name(std::string_view signature) {
  if (signature.starts_with("void ")) signature.remove_prefix(5);
  int depth = 0;
  for (std::size_t i = signature.size(); signature.ends_with(')') && i-- > 1;) {
    depth += signature[i] == ')' ? 1 : signature[i] == '(' ? -1 : 0;
    if (depth == 0) return std::string(signature.substr(0, i));
  }
  return std::string(signature);
}

const StackFrame* frame_of_function(std::string_view name, const CodeOwners& owners, Catalogue& catalogue) {
  const std::size_t close = name.find("): ");
  const std::size_t open = name.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos) return nullptr;
  const std::string file(name.substr(0, open));
  const Site site{fmt::format("{}:{}", file, name.substr(open + 1, close - open - 1)),
                  std::string(name.substr(close + 3))};
  return catalogue.frame({.site = catalogue.site(site), .file = file, .is_own = is_own_file(file, owners)});
}

}  // namespace ferry::trace
