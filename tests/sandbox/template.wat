;; A function of the world `udf` that gives back its argument. Tests put code in place of the block comments.
;; Below 1 MiB is data, which `component.rs` lays out. The zeros at address 0 are an `ok` with nothing in it.
(module
  (import "weir:udf/host@1.0.0" "log" (func $log (param i32 i32)))
  (import "weir:udf/host@1.0.0" "abort" (func $abort (param i32 i32)))
  (;imports;)
  (memory (export "memory") 32 (;maximum;))
  (global $signatures i32 (i32.const 16))
  (global $reply i32 (i32.const 24))
  (global $heap i32 (i32.const 0x100000))
  (global $used (mut i32) (i32.const 0))
  (global $calls (mut i32) (i32.const 0))
  (;items;)

  (start $start)
  (func $start (;start;))

  (func (export "cabi_realloc") (param i32 i32 i32) (param $size i32) (result i32)
    (;realloc;)
    (i32.add (global.get $heap) (global.get $used))
    (global.set $used (i32.and (i32.add (i32.add (global.get $used) (local.get $size)) (i32.const 7)) (i32.const -8))))

  (func (export "weir:udf/functions@1.0.0#describe") (result i32) (;describe;) (global.get $signatures))
  (func (export "weir:udf/functions@1.0.0#open") (param i32 i32 i32) (result i32) (i32.const 0))

  (func (export "weir:udf/functions@1.0.0#call") (param $rows i32) (param $buffers i32) (param $count i32) (result i32)
    (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
    (;call;)
    (i32.store offset=4 (global.get $reply) (local.get $rows))
    (i32.store offset=8 (global.get $reply) (local.get $buffers))
    (i32.store offset=12 (global.get $reply) (local.get $count))
    (global.get $reply))
  (func (export "cabi_post_weir:udf/functions@1.0.0#call") (param i32)
    (;post-return;)
    (global.set $used (i32.const 0)))

  (func (export "weir:udf/functions@1.0.0#update") (param i32 i32 i32 i32 i32 i32) (result i32) (i32.const 0))
  (func (export "weir:udf/functions@1.0.0#merge") (param i32 i32 i32 i32 i32 i32) (result i32) (i32.const 0))
  (func (export "weir:udf/functions@1.0.0#take") (param i32 i32 i32) (result i32) (global.get $reply))
  (func (export "weir:udf/functions@1.0.0#feed") (param i32 i32 i32 i32 i32) (result i32) (i32.const 0))
  (func (export "weir:udf/functions@1.0.0#pull") (result i32) (global.get $reply)))
