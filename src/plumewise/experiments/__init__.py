"""The two papers' measures: relative entropy, sensitivity, and I1 to I3."""
