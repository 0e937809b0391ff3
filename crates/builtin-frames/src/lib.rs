//! Methods of frames, generators and coroutines.
