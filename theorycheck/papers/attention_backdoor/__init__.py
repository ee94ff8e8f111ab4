"""Wang and Arora, "Backdoor Attacks in Token Selection of Attention Mechanism"."""
