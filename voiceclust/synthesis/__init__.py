"""Text or labels to sound: selection, joining, rate and pitch, the vocoder, and evaluation."""
