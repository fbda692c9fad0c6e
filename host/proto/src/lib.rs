//! Compiles .proto source to the message layouts that the kernels read and write.
