"""From the user's files to the parts of a study. Jobs import none of this."""
