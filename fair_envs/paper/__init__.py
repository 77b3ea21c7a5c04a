"""The experiments of Yu, Siddique and Weng (2023), their figures and the verdicts on their claims."""
