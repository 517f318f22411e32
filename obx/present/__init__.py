"""What several results share: the wording of terms and values, and the exports of a conjunction."""
