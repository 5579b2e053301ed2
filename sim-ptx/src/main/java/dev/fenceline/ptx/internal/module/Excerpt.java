package dev.fenceline.ptx.internal.module;

import java.nio.CharBuffer;

/** A stretch of a module's text, with the line and the column, from 1, at which it starts. */
final class Excerpt {
  final CharSequence text;
  final int line;
  final int column;

  Excerpt(String module, int start, int end, int line, int column) {
    text = CharBuffer.wrap(module, start, end);
    this.line = line;
    this.column = column;
  }
}
