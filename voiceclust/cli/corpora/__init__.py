"""Commands that read a corpus for something other than a voice."""
