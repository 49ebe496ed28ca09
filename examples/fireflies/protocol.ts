// What page and server say to each other. The page's first message is its ticket, bare; all the
// others are JSON.

export const MEADOW = { width: 960, height: 600 };

/** The server closes with this code, and a reason such as `ticket_forged` or `room_ended`. */
export const CLOSE_CODE = 4000;

export interface Point {
  x: number;
  y: number;
}

/** From the page: where to fly. A length of 1 is full speed. */
export type Steering = Point;

export interface Firefly extends Point {
  id: number;
  nickname: string;
  hue: number;
  score: number;
}

/** From the server, at each step. */
export interface Frame {
  /** The id of the receiver's firefly. */
  you: number;
  fireflies: Firefly[];
  sparks: Point[];
}
