"""The published method of Sohel, El-Sallam and Bennamoun, for study. It never drives the lock."""
