"""What the page needs beside the verbs."""
