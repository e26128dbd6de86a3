"""The generated function that times each layer, with a counter that only the test moves."""

import pytest

from opgen.native.compiler import find_compiler

from support.firmware import after_call, generate_library, run

MAIN = r"""
#include <stdio.h>
#include "opgen.h"

static unsigned char workspace[OPGEN_SELF_TEST_BYTES];
static opgen_layer_time times[OPGEN_TIMED_LAYERS];
uint32_t now = UINT32_MAX - 140, calls;

static uint32_t counter(void)
{
    return now += 7;
}

int main(int count, char **words)
{
    const char mistake = count > 1 ? words[1][0] : 0;
    const char *fault = opgen_time_layers(workspace, sizeof workspace - (mistake == 'w'),
        mistake == 'c' ? NULL : counter, mistake == 't' ? NULL : times);
    for (int i = 0; i < OPGEN_TIMED_LAYERS && !fault; ++i) {
        printf("%s %u;", times[i].name, (unsigned)times[i].ticks);
    }
    printf("%s", fault ? fault : "");
    return 0;
}
"""
# All calls but the third are interrupted. That one wraps the counter.
TAKES_TIME = "extern uint32_t now, calls; now += ++calls == 3 ? 20 : 21"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    library = generate_library(tmp_path_factory.mktemp("times"))
    source = library / "src/opgen_bytes.c"
    parameters = "const int8_t *input, int8_t *output"
    source.write_text(after_call(source.read_text(), source.stem, parameters, TAKES_TIME))
    (library / "main.c").write_text(MAIN)
    run(*find_compiler().command, "-Iinclude", "main.c", *library.glob("src/*.c"), cwd=library)
    return library / "a.out"


def test_a_time_is_the_least_of_the_calls_without_the_counters_own(program):
    assert run(program) == "opgen_bytes 20;opgen_forward 0;opgen_backward 0;"


@pytest.mark.parametrize("mistake", ["workspace", "counter", "times"])
def test_a_bad_argument_is_named(program, mistake):
    assert mistake in run(program, mistake)
