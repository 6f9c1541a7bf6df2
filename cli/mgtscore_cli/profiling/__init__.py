"""What `mgtscore profile` measures, and how it shows it."""
