//! One queue of jobs, replies and blobs, in process or over Redis Streams.
