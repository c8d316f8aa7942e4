"""The GitHub Action: it reads the event, the clone and the reviews, and writes the comment and the job's outputs."""
