;; The two passes over all logits, four at a time. Both go a word of the mask, 32 tokens, at a time, and their
;; parameters are addresses unless named otherwise. `npm run kernel` assembles this into sample-kernel-bytes.ts.
(module
  (memory (export "memory") 1)

  ;; Writes the best allowed logit of each word. Returns 0 if any logit is NaN or +Infinity.
  (func (export "tops") (param $logits i32) (param $mask i32) (param $maskEnd i32) (param $tops i32) (result i32)
    (local $wordEnd i32) (local $bits v128) (local $lanes v128) (local $four v128) (local $top v128) (local $sound v128)
    (local.set $lanes (v128.const i32x4 1 2 4 8))
    (local.set $sound (v128.const i32x4 -1 -1 -1 -1))
    (loop $word
      (local.set $bits (v128.load32_splat (local.get $mask)))
      (local.set $top (v128.const f32x4 -inf -inf -inf -inf))
      (local.set $wordEnd (i32.add (local.get $logits) (i32.const 128)))
      (loop $vector
        (local.set $four (v128.load (local.get $logits)))
        (local.set $sound (v128.and (local.get $sound) (f32x4.lt (local.get $four) (v128.const f32x4 inf inf inf inf))))
        (local.set $top
          (f32x4.pmax
            (local.get $top)
            ;; A refused lane becomes all ones, a NaN, which pmax passes over.
            (v128.or (local.get $four) (i32x4.eq (v128.andnot (local.get $lanes) (local.get $bits)) (local.get $lanes)))))
        (local.set $bits (i32x4.shr_u (local.get $bits) (i32.const 4)))
        (br_if $vector (i32.lt_u (local.tee $logits (i32.add (local.get $logits) (i32.const 16))) (local.get $wordEnd))))
      (local.set $top
        (f32x4.pmax (local.get $top) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $top) (local.get $top))))
      (local.set $top
        (f32x4.pmax (local.get $top) (i8x16.shuffle 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 (local.get $top) (local.get $top))))
      (v128.store32_lane 0 (local.get $tops) (local.get $top))
      (local.set $tops (i32.add (local.get $tops) (i32.const 4)))
      (br_if $word (i32.lt_u (local.tee $mask (i32.add (local.get $mask) (i32.const 4))) (local.get $maskEnd))))
    (i32x4.all_true (local.get $sound)))

  ;; Writes each token's weight, 2 to the power (logit - top) * scale, or 0 if it is refused, and each word's sum. The
  ;; weights of a word that allows nothing are left as they were. Returns the total, and the total of weight * power.
  (func (export "weigh")
    (param $logits i32) (param $mask i32) (param $maskEnd i32) (param $weights i32) (param $sums i32)
    (param $top f32) (param $scale f32) (result f64 f64)
    (local $at i32) (local $bits v128) (local $lanes v128) (local $tops v128) (local $scales v128)
    (local $power v128) (local $whole v128) (local $part v128) (local $weight v128)
    (local $sum v128) (local $moment v128) (local $totals v128)
    (local.set $lanes (v128.const i32x4 1 2 4 8))
    (local.set $tops (f32x4.splat (local.get $top)))
    (local.set $scales (f32x4.splat (local.get $scale)))
    (loop $word
      (local.set $sum (local.tee $moment (v128.const f32x4 0 0 0 0)))
      (if (i32.load (local.get $mask)) (then
        (local.set $bits (v128.load32_splat (local.get $mask)))
        (local.set $at (i32.const 0))
        (loop $vector
          (local.set $power
            (f32x4.mul (f32x4.sub (v128.load (i32.add (local.get $logits) (local.get $at))) (local.get $tops)) (local.get $scales)))
          ;; Under 2^-100 a weight counts as none, which also keeps slow subnormal numbers out.
          (local.set $weight
            (v128.and
              (f32x4.gt (local.get $power) (v128.const f32x4 -100 -100 -100 -100))
              (i32x4.eq (v128.and (local.get $lanes) (local.get $bits)) (local.get $lanes))))
          (local.set $power (v128.and (local.get $power) (local.get $weight)))
          ;; Adding 1.5 * 2^23 rounds the power, and leaves that whole number in the low bits.
          (local.set $whole (f32x4.add (local.get $power) (v128.const f32x4 0x1.8p23 0x1.8p23 0x1.8p23 0x1.8p23)))
          (local.set $part
            (f32x4.sub (local.get $power) (f32x4.sub (local.get $whole) (v128.const f32x4 0x1.8p23 0x1.8p23 0x1.8p23 0x1.8p23))))
          ;; 2^part, by Horner's rule: a polynomial that is right to 2e-7 from -1/2 to 1/2.
          (v128.const f32x4 0.00132187 0.00132187 0.00132187 0.00132187)
          (f32x4.mul (local.get $part)) (f32x4.add (v128.const f32x4 0.00967170 0.00967170 0.00967170 0.00967170))
          (f32x4.mul (local.get $part)) (f32x4.add (v128.const f32x4 0.05550893 0.05550893 0.05550893 0.05550893))
          (f32x4.mul (local.get $part)) (f32x4.add (v128.const f32x4 0.24022238 0.24022238 0.24022238 0.24022238))
          (f32x4.mul (local.get $part)) (f32x4.add (v128.const f32x4 0.69314686 0.69314686 0.69314686 0.69314686))
          (f32x4.mul (local.get $part)) (f32x4.add (v128.const f32x4 1 1 1 1))
          ;; Times 2^whole, which is added straight to the exponent.
          (i32x4.add (i32x4.shl (local.get $whole) (i32.const 23)))
          (local.set $weight (v128.and (local.get $weight)))
          (v128.store (i32.add (local.get $weights) (local.get $at)) (local.get $weight))
          (local.set $sum (f32x4.add (local.get $sum) (local.get $weight)))
          (local.set $moment (f32x4.add (local.get $moment) (f32x4.mul (local.get $weight) (local.get $power))))
          (local.set $bits (i32x4.shr_u (local.get $bits) (i32.const 4)))
          (br_if $vector (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (i32.const 128))))
        ;; Folds the lanes, until the first has the word's sum and the second its moment.
        (local.set $sum
          (f32x4.add
            (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $sum) (local.get $moment))
            (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $sum) (local.get $moment))))
        (local.set $sum
          (f32x4.add (local.get $sum) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $sum) (local.get $sum))))
        (local.set $totals (f64x2.add (local.get $totals) (f64x2.promote_low_f32x4 (local.get $sum))))))
      (v128.store32_lane 0 (local.get $sums) (local.get $sum))
      (local.set $sums (i32.add (local.get $sums) (i32.const 4)))
      (local.set $logits (i32.add (local.get $logits) (i32.const 128)))
      (local.set $weights (i32.add (local.get $weights) (i32.const 128)))
      (br_if $word (i32.lt_u (local.tee $mask (i32.add (local.get $mask) (i32.const 4))) (local.get $maskEnd))))
    (f64x2.extract_lane 0 (local.get $totals))
    (f64x2.extract_lane 1 (local.get $totals))))
