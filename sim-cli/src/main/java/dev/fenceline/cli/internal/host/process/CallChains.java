package dev.fenceline.cli.internal.host.process;

import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.SourceText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the return addresses of one process into sites. */
final class CallChains {
  private static final Pattern MAPPING =
      Pattern.compile("(\\p{XDigit}+)-(\\p{XDigit}+) \\S+ \\S+ \\S+ \\S+ +(/.*)");

  /** The stand-in and the system's own libraries. */
  private static final Pattern UNSHOWN =
      Pattern.compile(".*/(lib(cudart|cuda|c|stdc\\+\\+|gcc_s|pthread)[.-]|ld-linux)[^/]*");

  /**
   * Where an executable that is not position-independent is loaded, with its addresses as they are.
   */
  private static final long FIXED_ADDRESSES = 1L << 32;

  private record Mapping(long end, long base, String file) {}

  private final long process;
  private final SourceLines lines;
  private final SourceText sources;
  private final NavigableMap<Long, Mapping> mappings = new TreeMap<>();
  private final Map<List<Long>, Optional<Site>> known = new HashMap<>();

  CallChains(long process, SourceLines lines, SourceText sources) {
    this.process = process;
    this.lines = lines;
    this.sources = sources;
  }

  /** Nothing if no frame is the program's own. The process must be alive the first time. */
  Optional<Site> site(List<Long> frames) {
    return known.computeIfAbsent(frames, this::resolve);
  }

  private Optional<Site> resolve(List<Long> frames) {
    if (frames.stream().anyMatch(address -> mapping(address).isEmpty())) {
      readMappings();
    }
    List<SourceLines.Line> chain = new ArrayList<>();
    for (long address : frames) {
      mapping(address)
          .filter(mapping -> !UNSHOWN.matcher(mapping.file).matches())
          .ifPresent(mapping -> chain.addAll(lines.at(mapping.file, address - 1 - mapping.base)));
    }
    chain.removeIf(line -> line.function().equals("_start") || line.path().endsWith(".stub.c"));
    if (chain.stream().anyMatch(line -> line.line() > 0)) {
      chain.removeIf(line -> line.line() == 0);
    }
    Origin origin = null;
    for (int at = chain.size() - 1; at >= 0; at--) {
      origin =
          new Origin(chain.get(at).path(), chain.get(at).line(), chain.get(at).function(), origin);
    }
    return Optional.ofNullable(origin).map(innermost -> innermost.site(sources));
  }

  private Optional<Mapping> mapping(long address) {
    return Optional.ofNullable(mappings.floorEntry(address))
        .map(Map.Entry::getValue)
        .filter(mapping -> address < mapping.end);
  }

  private void readMappings() {
    Map<String, Long> bases = new HashMap<>();
    try {
      byte[] table = Files.readAllBytes(Path.of("/proc", Long.toString(process), "maps"));
      for (String line : new String(table, StandardCharsets.UTF_8).lines().toList()) {
        Matcher row = MAPPING.matcher(line);
        if (row.matches()) {
          long start = Long.parseUnsignedLong(row.group(1), 16);
          long base =
              bases.computeIfAbsent(row.group(3), first -> start < FIXED_ADDRESSES ? 0 : start);
          mappings.put(
              start, new Mapping(Long.parseUnsignedLong(row.group(2), 16), base, row.group(3)));
        }
      }
    } catch (IOException gone) {
      // What was read before must do.
    }
  }
}
