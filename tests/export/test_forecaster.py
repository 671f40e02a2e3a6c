import numpy as np

import hyperbit as hb
from tests.export.cases import wave


def test_forecasts_past_the_horizon_are_fed_back_and_leave_the_state_alone(device):
    model = hb.Forecaster(3, dim=70).fit(wave(np.random.default_rng(0), 400))
    (predictor,) = model.predictors.values()
    assert predictor.stepper.encoder.taps
    assert predictor.stepper.encoder.seasons
    output = device(model).program("""
        static model_state state, before;
        int32_t forecasts[50];
        const int32_t row[] = {INT32_MAX};
        if (model_start(&state, 1) || !model_start(&state, 0)) return 1;
        for (int round = 0; round < 2; ++round, model_observe(&state, row)) {
          memcpy(&before, &state, sizeof state);
          model_forecast(&state, forecasts, 50);
          if (memcmp(&before, &state, sizeof state)) return 2;
          for (int i = 0; i < 50; ++i) printf("%d ", forecasts[i]);
        }""")
    stepper, state = predictor.stepper, predictor.state
    expected = [stepper.forecast(s, 50) for s in (state, stepper.observe(state, [[2**31 - 1]]))]
    assert list(map(int, output.split())) == np.concatenate(expected).tolist()
