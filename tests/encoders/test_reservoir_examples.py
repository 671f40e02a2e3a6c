import numpy as np

from examples import mackey_glass, sine_generator, token_recall


def test_integers_recall_less_than_floats_by_the_neuron_and_more_by_the_bit():
    integer, equal_size, equal_memory = (
        shares[10] for shares in token_recall.compare(300).values()
    )
    assert equal_memory < 0.8 < integer < equal_size


def test_the_generator_keeps_the_sine():
    truth = sine_generator.TRUTH[sine_generator.TAUGHT :]
    assert np.abs(sine_generator.run_freely(seed=0) - truth).max() < 0.05


def test_a_free_run_follows_mackey_glass_for_a_while():
    series = mackey_glass.mackey_glass(4100)
    truth = series[mackey_glass.STARTS[:, None] + np.arange(84)]
    errors = mackey_glass.run_freely(series, levels=32)[:, :84] - truth
    assert np.sqrt(np.mean(errors**2)) < 0.3 * series.std()
