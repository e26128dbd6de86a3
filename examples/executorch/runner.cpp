/* Runs a program's `forward` on opgen's kernels. A file holds one tensor's bytes, as they lie in
 * memory. Dynamic inputs have their largest shape. */

#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/platform/runtime.h>

#include "opgen_executorch.h"

using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::Error;
using executorch::runtime::EValue;
using executorch::runtime::TensorInfo;

namespace {

int fail(const char *what, const char *subject)
{
    std::fprintf(stderr, "runner: %s %s\n", what, subject);
    return 1;
}

TensorPtr read_tensor(const char *path, const TensorInfo &info)
{
    std::ifstream file(path, std::ios::binary);
    std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    if (!file || bytes.size() != info.nbytes()) {
        return nullptr;
    }
    return executorch::extension::make_tensor_ptr({info.sizes().begin(), info.sizes().end()},
            std::move(bytes), {info.dim_order().begin(), info.dim_order().end()}, {},
            info.scalar_type());
}

bool write_tensor(const char *path, const executorch::aten::Tensor &tensor)
{
    std::ofstream file(path, std::ios::binary);
    file.write(tensor.const_data_ptr<char>(), static_cast<std::streamsize>(tensor.nbytes()));
    return file.flush().good();
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 2) {
        return fail("takes", "PROGRAM.pte INPUT... OUTPUT...");
    }
    executorch::runtime::runtime_init();
    if (opgen_executorch::register_kernels() != Error::Ok) {
        return fail("cannot register", "the kernels");
    }

    Module module(argv[1]);
    const auto meta = module.method_meta("forward");
    if (!meta.ok()) {
        return fail("cannot load", argv[1]);
    }
    if (static_cast<size_t>(argc) != 2 + meta->num_inputs() + meta->num_outputs()) {
        return fail("needs a file for each input and each output of", argv[1]);
    }

    char **path = argv + 2;
    std::vector<TensorPtr> inputs;
    for (size_t i = 0; i < meta->num_inputs(); ++i, ++path) {
        const auto info = meta->input_tensor_meta(i);
        inputs.push_back(info.ok() ? read_tensor(*path, *info) : nullptr);
        if (inputs.back() == nullptr) {
            return fail("finds no tensor of the input's size in", *path);
        }
    }
    const auto outputs = module.forward(std::vector<EValue>(inputs.begin(), inputs.end()));
    if (!outputs.ok()) {
        return fail("cannot run", argv[1]);
    }
    for (const auto &output : *outputs) {
        if (!output.isTensor() || !write_tensor(*path, output.toTensor())) {
            return fail("cannot write a tensor to", *path);
        }
        ++path;
    }
    return 0;
}
