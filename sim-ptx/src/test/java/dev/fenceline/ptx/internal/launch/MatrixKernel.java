package dev.fenceline.ptx.internal.launch;

import dev.fenceline.ptx.internal.module.PtxModule;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A kernel that runs one matrix instruction on random values, small enough for every sum to be
 * exact. Each thread stores its results from {@code out[1]} on, or adds their hashes to {@code
 * out[0]}.
 *
 * @param results how many of the words %x0, %x1... the body leaves
 */
record MatrixKernel(String name, int threads, String body, int results) {
  private static final int WINDOW = 16384;

  /** For each type, the random bits of a word and those that are always set. */
  private static final Map<String, String> VALUES =
      Map.of(
          "f16", "0x86008600 0x38003800",
          "bf16", "0x81E081E0 0x3E003E00",
          "tf32", "0x81E01FFF 0x3E000000",
          "f32", "0x80C00000 0x3F000000",
          "f64", "0x803C0000 0x3FC00000",
          "e4m3", "0x8C8C8C8C 0x30303030",
          "e5m2", "0x86868686 0x38383838");

  static List<MatrixKernel> all() {
    List<MatrixKernel> all = new ArrayList<>();
    for (String form :
        """
        m16n8k8.f32.f16.f16 m16n8k16.f32.f16.f16 m16n8k16.f16.f16.f16 m16n8k16.f32.bf16.bf16
        m16n8k4.f32.tf32.tf32 m16n8k8.f32.tf32.tf32 m16n8k32.f32.e4m3.e5m2 m8n8k4.f64.f64.f64
        m16n8k16.f64.f64.f64 m8n8k16.s32.s8.u8 m16n8k16.s32.u8.u8 m16n8k32.s32.s8.s8
        m16n8k32.s32.u8.s8.satfinite m8n8k32.s32.s4.u4 m16n8k64.s32.u4.s4 m16n8k256.s32.b1.b1.and.popc
        """
            .strip()
            .split("\\s+", -1)) {
      all.add(mma(form));
    }
    for (String form : List.of("x1", "x2", "x4", "x1.trans", "x4.trans")) {
      all.addAll(List.of(move("ld", form), move("st", form)));
    }
    all.add(
        new MatrixKernel(
            "movmatrix",
            32,
            random("%x1", "", 1) + "movmatrix.sync.aligned.m8n8.trans.b16 %x0, %x1;",
            1));
    for (String form :
        """
        m16n16k16.f32.f16.row.col m16n16k16.f16.f16.col.row m8n32k16.f32.bf16.row.row
        m32n8k16.s32.s8.col.col m16n16k8.f32.tf32.col.row m8n8k4.f64.f64.row.col m8n8k32.s32.u4.row.col
        """
            .strip()
            .split("\\s+", -1)) {
      all.add(wmma(form));
    }
    for (int swizzle = 0; swizzle < 4; swizzle++) {
      for (String form :
          """
          m64n24k16.f32.f16.f16/1,1,0,0 m64n80k16.f32.bf16.bf16/1,-1,1,1 m64n16k16.f16.f16.f16/-1,-1,1,0
          m64n40k16.f32.f16.f16/r/1,1,1 m64n16k8.f32.tf32.tf32/-1,1 m64n16k32.f32.e4m3.e5m2/1,1
          m64n16k32.s32.s8.u8/
          """
              .strip()
              .split("\\s+", -1)) {
        all.add(wgmma(form, swizzle));
      }
    }
    for (String form :
        """
        m64n256k16.f32.f16.f16/1,1,0,1 m64n8k8.f32.tf32.tf32/r/1,1 m64n8k32.f16.e5m2.e4m3/r/1,1
        m64n8k32.s32.u8.s8.satfinite/r/ m64n8k256.s32.b1.b1.and.popc/
        """
            .strip()
            .split("\\s+", -1)) {
      all.add(wgmma(form, 1));
    }
    for (String form :
        """
        rna.tf32.f32 rna.satfinite.tf32.f32 rn.tf32.f32 rz.relu.tf32.f32 rn.satfinite.e4m3x2.f32
        rn.satfinite.relu.e5m2x2.f32 rn.satfinite.relu.e4m3x2.f16x2 rn.satfinite.e5m2x2.f16x2
        rn.f16x2.e4m3x2 rn.relu.f16x2.e5m2x2
        """
            .strip()
            .split("\\s+", -1)) {
      all.add(conversion(form));
    }
    all.add(
        new MatrixKernel(
            "negative zeros",
            32,
            """
            mov.b32 %x4, 0x80008000; mov.b32 %x5, 0x3C003C00; mov.b32 %x6, 0x80000000;
            mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%x0,%x1,%x2,%x3}, {%x4,%x4}, {%x5}, {%x6,%x6,%x6,%x6};
            """,
            4));
    return all;
  }

  String ptx(boolean hashes) {
    String end =
        IntStream.range(0, results)
            .mapToObj(
                i ->
                    hashes
                        ? "mad.lo.u32 %h, %h, 0x9E3779B1, %x#; shr.u32 %u, %h, 15; xor.b32 %h, %h, %u;\n"
                            .replace("#", "" + i)
                        : "st.global.u32 [%%p+%d], %%x%d;\n".formatted(4 + 4 * i, i))
            .collect(Collectors.joining());
    return """
        .version 8.4
        .target sm_90a
        .address_size 64
        .visible .entry k(.param .u64 out, .param .u64 all) {
        .shared .align 1024 .b8 s[32768];
        .reg .b32 %t, %s, %h, %u, %v, %i, %a<8>, %b<8>, %x<256>;
        .reg .b16 %e;
        .reg .b64 %p, %da, %db, %A<8>, %B<8>, %X<8>;
        .reg .pred %q;
        mov.u32 %t, %tid.x; mov.u32 %s, s;
        """
        + body
        + "\nld.param.u64 %p, [out]; mov.b32 %h, %t;\n"
        + (hashes
            ? end + "red.global.add.u32 [%p], %h;"
            : "mad.wide.u32 %%p, %%t, %d, %%p;\n".formatted(4 * results) + end)
        + "\nret;\n}\n";
  }

  OneKernel launch(boolean hashes) {
    return new OneKernel(
            1, hashes ? 1 : 1 + (long) threads * results, PtxModule.read("k.ptx", ptx(hashes)), "k")
        .launch(1, 1, threads);
  }

  private static MatrixKernel mma(String form) {
    List<String> parts = List.of(form.split("\\."));
    int[] size = shape(parts.get(0));
    String d = parts.get(1);
    int results = size[0] * size[1] * bits(d) / 1024;
    StringBuilder body = new StringBuilder();
    String a = fragment(body, "a", size[0] * size[2], parts.get(2));
    String b = fragment(body, "b", size[1] * size[2], parts.get(3));
    String c = fragment(body, "x", size[0] * size[1], d);
    if (form.contains("satfinite")) {
      body.append("or.b32 %x0, %x0, 0x7FFFF000; and.b32 %x1, %x1, 0x80000FFF;\n");
    }
    body.append(
        "mma.sync.aligned.%s.row.col.%s.%s%s %s, %s, %s, %5$s;\n"
            .formatted(
                parts.get(0),
                String.join(".", parts.subList(1, 4)),
                d,
                parts.stream().skip(4).map(part -> "." + part).collect(Collectors.joining()),
                c,
                a,
                b));
    for (int i = 0; d.equals("f64") && i < results / 2; i++) {
      body.append("mov.b64 {%%x%d, %%x%d}, %%X%d;\n".formatted(2 * i, 2 * i + 1, i));
    }
    return new MatrixKernel("mma." + form, 32, body.toString(), results);
  }

  /** Rows lie 48 bytes apart, out of order; spare lanes give a bad address. */
  private static MatrixKernel move(String way, String form) {
    int count = form.charAt(1) - '0';
    String instruction = "%smatrix.sync.aligned.m8n8.%s.shared.b16 ".formatted(way, form);
    String body =
        fill(32, 0, 2048, "")
            + "bar.sync 0; mad.lo.u32 %i, %t, 13, 5; and.b32 %i, %i, 31; mad.lo.u32 %i, %i, 48, %s;\n"
            + "setp.ge.u32 %%q, %%t, %d; @%%q mov.u32 %%i, 3;\n".formatted(8 * count);
    if (way.equals("ld")) {
      return new MatrixKernel(
          "ldmatrix." + form, 32, body + instruction + list("x", count) + ", [%i];", count);
    }
    StringBuilder stores = new StringBuilder(body);
    String values = fragment(stores, "a", 32 * count, "s32");
    stores.append(instruction + "[%i], " + values + ";\n" + readBack(0, 12));
    return new MatrixKernel("stmatrix." + form, 32, stores.toString(), 12);
  }

  /** All three matrices have rows, or columns, of 256 bytes. */
  private static MatrixKernel wmma(String form) {
    String[] parts = form.split("\\.", -1);
    int[] size = shape(parts[0]);
    String d = parts[1];
    String type = parts[2];
    boolean halves = type.equals("f16");
    String a =
        list(type.equals("f64") ? "A" : "a", halves ? 8 : registers(size[0] * size[2], type));
    String b =
        list(type.equals("f64") ? "B" : "b", halves ? 8 : registers(size[1] * size[2], type));
    String c = list(d.equals("f64") ? "X" : "x", registers(size[0] * size[1], d));
    String text =
        """
        bar.sync 0;
        wmma.load.a.sync.aligned.{0}.{3}.shared.{2} {a}, [%s], {stride};
        wmma.load.b.sync.aligned.{0}.{4}.shared.{2} {b}, [%s+8192], {stride};
        wmma.load.c.sync.aligned.{0}.{3}.shared.{1} {c}, [%s+16384], {strideC};
        wmma.mma.sync.aligned.{3}.{4}.{0}.{1}{factors}.{1} {c}, {a}, {b}, {c};
        bar.sync 0;
        wmma.store.d.sync.aligned.{0}.{4}.shared.{1} [%s+16384], {c}, {rows};
        """
            .replace("{factors}", halves ? "" : ".{2}.{2}")
            .replace("{stride}", "" + 2048 / bits(type))
            .replace("{strideC}", "" + 2048 / bits(d))
            .replace("{rows}", "" + size[parts[4].equals("row") ? 1 : 0])
            .replace("{a}", a)
            .replace("{b}", b)
            .replace("{c}", c);
    for (int i = 0; i < parts.length; i++) {
      text = text.replace("{" + i + "}", parts[i]);
    }
    return new MatrixKernel(
        "wmma." + form,
        32,
        fill(32, 0, WINDOW, type) + fill(32, WINDOW, 8192, d) + text + readBack(WINDOW, 8),
        8);
  }

  /**
   * Two products in a row, of which the first leaves out the accumulators in every other layout.
   */
  private static MatrixKernel wgmma(String form, int swizzle) {
    String opcode = form.substring(0, form.indexOf('/'));
    String last = form.substring(form.lastIndexOf('/') + 1);
    String[] parts = opcode.split("\\.", -1);
    int[] size = shape(parts[0]);
    StringBuilder body =
        new StringBuilder(fill(128, 0, WINDOW, parts[2]) + fill(128, WINDOW, WINDOW, parts[3]));
    String a = form.contains("/r/") ? fragment(body, "a", 16 * size[2], parts[2]) : "%da";
    String d = fragment(body, "x", 16 * size[1], parts[1]);
    int width = List.of(16, 128, 64, 32).get(swizzle);
    long layout =
        (long) swizzle << 62
            | (long) (swizzle == 0 ? 17 : width / 2) << 32
            | (swizzle == 0 ? 8L : width) << 16;
    String product =
        "wgmma.mma_async.sync.aligned.%s %s, %s, %%db, #%s;\n"
            .formatted(opcode, d, a, last.isEmpty() ? "" : ", " + last);
    // The second is further along a row of the swizzle, or else in the next pattern.
    boolean transposes = last.matches("-?1,-?1,.*1.*");
    body.append(
        """
        fence.proxy.async; bar.sync 0;
        shr.u32 %i, %s, 4; and.b32 %i, %i, 0x3FFF; cvt.u64.u32 %da, %i; or.b64 %da, %da, LAYOUT; add.u64 %db, %da, 1024;
        wgmma.fence.sync.aligned;
        """
            .replace("LAYOUT", "0x" + Long.toHexString(layout)));
    body.append(product.replace("#", "" + swizzle % 2));
    body.append(
        "add.u64 %da, %da, #; add.u64 %db, %db, #;\n"
            .replace("#", width > 32 && !transposes ? "2" : "64"));
    body.append(product.replace("#", "1"));
    body.append("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    return new MatrixKernel(
        "wgmma." + form + " swizzle " + width,
        128,
        body.toString(),
        registers(16 * size[1], parts[1]));
  }

  /** Of any bits, of values near the range of 8-bit floats, of ties, and of the largest and NaN. */
  private static MatrixKernel conversion(String form) {
    StringBuilder body = new StringBuilder();
    List<String> masks =
        List.of(
            "-1 0",
            "0x87FFFFFF 0x38000000",
            "0x87F80000 0x40000000",
            "0x83F8F000 0x34000000",
            "0x80403001 0x7F800000",
            "0x80001FFF 0x7F7FE000");
    for (int i = 0; i < masks.size(); i++) {
      body.append(
          masked("%a0", masks.get(i), "%t", 2 * i) + masked("%a1", masks.get(i), "%t", 2 * i + 1));
      String text =
          form.contains("tf32")
              ? "cvt.F %x#, %a0;"
              : form.endsWith("f32")
                  ? "cvt.F %e, %a0, %a1; cvt.u32.u16 %x#, %e;"
                  : form.endsWith("f16x2")
                      ? "cvt.F %e, %a0; cvt.u32.u16 %x#, %e;"
                      : "cvt.u16.u32 %e, %a0; cvt.F %x#, %e;";
      body.append(text.replace("F", form).replace("#", "" + i) + "\n");
    }
    return new MatrixKernel("cvt." + form, 256, body.toString(), masks.size());
  }

  private static String fragment(StringBuilder body, String name, int elements, String type) {
    int count = registers(elements, type);
    boolean wide = type.equals("f64");
    String wideName = name.toUpperCase(Locale.ROOT);
    for (int i = 0; i < count; i++) {
      body.append(random(wide ? "%v" : "%" + name + i, type, 256 * name.charAt(0) + i));
      body.append(
          wide ? "mov.b32 %%u, 0; mov.b64 %%%s%d, {%%u, %%v};\n".formatted(wideName, i) : "");
    }
    return list(wide ? wideName : name, count);
  }

  private static String fill(int threads, int from, int bytes, String type) {
    return "{ mad.lo.u32 %%i, %%t, 4, %d;\nFILL: ".formatted(from)
        + masked("%v", VALUES.getOrDefault(type, "-1 0"), "%i", 0)
        + (type.equals("f64")
            ? "and.b32 %u, %i, 4; setp.eq.u32 %q, %u, 0; @%q mov.b32 %v, 0;\n"
            : "")
        + "add.u32 %%u, %%s, %%i; st.shared.u32 [%%u], %%v; add.u32 %%i, %%i, %d; setp.lt.u32 %%q, %%i, %d; @%%q bra FILL; }\n"
            .formatted(4 * threads, from + bytes);
  }

  private static String readBack(int from, int words) {
    return "bar.sync 0; mad.lo.u32 %i, %t, 4, %s;\n"
        + IntStream.range(0, words)
            .mapToObj(i -> "ld.shared.u32 %%x%d, [%%i+%d];\n".formatted(i, from + 128 * i))
            .collect(Collectors.joining());
  }

  private static String random(String target, String type, int seed) {
    return masked(target, VALUES.getOrDefault(type, "-1 0"), "%t", seed);
  }

  private static String masked(String target, String masks, String index, int seed) {
    return ("mad.lo.u32 %h, I, 0x9E3779B1, SEED; shr.u32 %u, %h, 15; xor.b32 %h, %h, %u; mul.lo.u32 %h, %h, 0x85EBCA6B;"
            + " shr.u32 %u, %h, 13; xor.b32 %h, %h, %u; and.b32 %h, %h, MASK; or.b32 TO, %h, SET;\n")
        .replace("I", index)
        .replace("SEED", "" + (seed + 1) * 7919)
        .replace("MASK", masks.substring(0, masks.indexOf(' ')))
        .replace("SET", masks.substring(masks.indexOf(' ') + 1))
        .replace("TO", target);
  }

  private static String list(String name, int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "%" + name + i)
        .collect(Collectors.joining(",", "{", "}"));
  }

  private static int registers(int elements, String type) {
    return elements * bits(type) / (32 * Math.max(32, bits(type)));
  }

  private static int bits(String type) {
    return type.startsWith("e") ? 8 : Integer.parseInt(type.replaceAll("\\D", ""));
  }

  private static int[] shape(String shape) {
    return Stream.of(shape.substring(1).split("[nk]")).mapToInt(Integer::parseInt).toArray();
  }
}
