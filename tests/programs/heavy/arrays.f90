! Matrices, random numbers and formatted text, in gfortran's library.
program arrays
  implicit none
  real(8) :: left(200, 200), right(200, 200), seconds
  real(16) :: wide
  character(40) :: text
  integer :: row
  seconds = 0
  do while (seconds < 2)
    call random_number(left)
    right = matmul(left, transpose(left))
    do row = 1, 200
      wide = exp(real(left(row, 1), 16)) / right(row, 1)
      write (text, '(es38.30)') wide
      read (text, *) right(row, 2)
    end do
    call cpu_time(seconds)
  end do
end program
