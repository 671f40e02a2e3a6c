import copy

import numpy as np
import pytest

import hyperbit as hb
from hyperbit.export import measure
from hyperbit.readers.tables import read_table

TEXTS = ["the cat sat", "the dog sat", "der hund sass", "die katze sass"]
LABELS = ["en", "en", "de", "de"]
LEARN = """
#define ENCODE(text) (model_encode(text, strlen(text), &vector), &vector)
    static model_lesson lessons[3];
    model_vector vector;
    int32_t scores[MODEL_CLASSES + 3];
"""


@pytest.mark.parametrize(("bits", "copies"), [(1, 1), (8, 1), (8, 20_001)])
def test_a_device_learns_examples_and_classes_as_python_does(device, bits, copies):
    model = hb.Classifier("bundle", dim=203, bits=bits, ngram=3)
    model.fit(TEXTS + TEXTS[:1] * copies, LABELS + LABELS[:1] * copies)
    output = device(model).program(f"""{LEARN}
        if (!model_start_lesson(&lessons[0], 2) || !model_start_lesson(&lessons[1], 1)) return 1;
        model_start_lesson(&lessons[2], 3);
        model_learn(&lessons[0], ENCODE("le chat dort"));
        model_learn(&lessons[0], ENCODE("le chien dort"));
        model_learn(&lessons[1], ENCODE("a bird sang"));
        printf("%zu", model_classify_with(lessons, 3, ENCODE("le chat sat dort"), scores));
        for (int c = 0; c < 5; ++c) printf(" %d", scores[c]);""")
    taught = copy.copy(model).partial_fit(
        ["le chat dort", "le chien dort", "a bird sang"], ["fr", "fr", "en"]
    )
    assert taught.labels == ("de", "en", "fr")
    scores = taught.scores(["le chat sat dort"])[0].tolist()
    assert list(map(int, output.split())) == [2, *scores, -(2**31), -(2**31)]


def test_a_lesson_refuses_to_overflow_or_to_forget_the_training(device, tmp_path):
    hb.Classifier("bundle", dim=8).fit(TEXTS, LABELS).save(tmp_path / "m.hb", trainable=False)
    output = device(hb.load(tmp_path / "m.hb")).program(f"""{LEARN}
        long learnt = 0;
        int32_t before[MODEL_CLASSES];
        printf("%d ", model_start_lesson(&lessons[0], 0));
        model_classify(ENCODE("the cat"), before);
        model_classify_with(lessons, 1, &vector, scores);
        printf("%d ", before[0] == scores[0]);
        printf("%d ", model_start_lesson(&lessons[0], MODEL_CLASSES));
        while (model_learn(&lessons[0], &vector)) ++learnt;
        printf("%ld", learnt);""")
    assert output == b"0 1 1 32767"


def test_two_models_link_into_one_program_and_labels_stay_text(device):
    labels = ['a"b\\', "*/ ??/ é\n// @data", "model_x MODEL_X"]
    long_labels = ["x" * 3000, "é'" * 1000]
    first = device(hb.Classifier("bundle", dim=64).fit(TEXTS[:3], labels), "first")
    second = device(hb.Classifier("bundle", dim=99).fit(TEXTS[:2], long_labels), "second")
    output = first.program(
        """
        const char* texts[] = {"the cat sat", "the dog sat", "der hund sass"};
        for (int i = 0; i < 3; ++i) {
          printf("%s|", first_label(first_predict(texts[i], strlen(texts[i]), NULL)));
        }
        for (int i = 0; i < 2; ++i) printf("%s|", second_label(second_predict(texts[i], 11, NULL)));
        """,
        second,
    )
    assert output.decode().split("|")[:-1] == labels + long_labels


def test_pendigits_fits_a_small_microcontroller(device, real_data, tool):
    tool("arm-none-eabi-gcc")
    train, test = (
        read_table(real_data / "pendigits" / f"{part}.csv") for part in ("train", "test")
    )
    model = hb.Classifier(max_bytes=4000).fit(train, "label")
    board, rows = device(model), test.numbers(test.names[:-1])
    size = measure(board.folder)
    assert size.flash_bytes <= 16_000
    assert size.ram_bytes <= 2000
    found = board.predict((",".join(map(str, row)) for row in rows), "-O2")
    assert [list(map(int, line[1:])) for line in found] == model.scores(rows).tolist()
    assert np.mean([line[0] for line in found] == np.array(test.column("label").labels())) >= 0.96
