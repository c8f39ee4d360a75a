import numpy as np

import wgk


def test_every_bin_of_a_steady_signal_has_a_phase():
    """Kokoro's source is constant in an unvoiced sound, and one 0 / 0 spoils all its output."""
    signal = np.array([[0.25], [0]], np.float32).repeat(40, 1)[..., None]
    steady, silent = wgk.stft(signal, 5, frame_length=20).numpy()
    assert steady.any(-1).all()
    assert np.abs(steady[:, 1:]).max() < 1e-6
    assert not silent.any()
