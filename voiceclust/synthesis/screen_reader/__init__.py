"""An output module for Speech Dispatcher, through which screen readers speak on Linux."""
