package dev.fenceline.internal.report;

import dev.fenceline.check.MemoryModel;
import java.util.Optional;

/** A picture that is worked out only if it is asked for, since most are never looked at. */
@FunctionalInterface
public interface LazyPicture {
  LazyPicture NONE = model -> Optional.empty();

  /** The model decides what each thread may read. */
  Optional<Picture> picture(MemoryModel model);

  static LazyPicture of(Picture picture) {
    return model -> Optional.of(picture);
  }
}
